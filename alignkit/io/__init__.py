"""Users' files in, standard formats out, and benchmark data sets."""
