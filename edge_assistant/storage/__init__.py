"""SQLite, which is the only truth, and the vector index, which is a cache of it."""
