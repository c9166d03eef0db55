"""Trains, exports and quantizes the two search models."""
