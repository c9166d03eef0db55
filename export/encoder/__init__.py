"""Exports and quantizes the search encoder."""
