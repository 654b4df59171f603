"""A result: its tables and summary, its run folder, and its export."""
