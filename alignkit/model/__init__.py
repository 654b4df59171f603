"""From scores to matches: assignment, calibration, and the verdict on seeds."""
