"""Look into a finished run: explain a pair, choose questions, read answers, score."""
