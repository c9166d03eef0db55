"""Trains and exports the reader."""
