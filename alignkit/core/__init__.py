"""The types and contracts that every other layer builds on."""
