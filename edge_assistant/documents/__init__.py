"""Reads a file or a long paste into passages, and finds those that bear on a request. Nothing here is stored."""
