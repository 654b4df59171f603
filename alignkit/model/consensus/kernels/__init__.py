"""The compiled inner loops. The mathematics that calls them is one folder up."""
