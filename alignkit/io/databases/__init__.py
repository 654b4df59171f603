"""SQLite, DuckDB and PostgreSQL: how they are named, opened, read and written."""
