"""Trains and exports the router."""
