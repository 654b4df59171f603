"""Several graphs side by side, and the one graph that their entities make of them."""
