"""Trains, exports and quantizes the fact summarizer."""
