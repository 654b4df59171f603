"""The one path from files to a problem, and from a problem to its alignment."""
