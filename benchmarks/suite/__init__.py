"""The measure by which every change to the default method is judged."""
