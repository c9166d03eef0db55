"""Builds the models. The generator needs no torch; the others need the `export` extra."""
