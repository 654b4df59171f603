"""Look into a finished run: explain a pair, choose questions, and read their answers."""
