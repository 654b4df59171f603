"""Matchers that rank by the encoder's scores, and differ in how they correct for hubs."""
