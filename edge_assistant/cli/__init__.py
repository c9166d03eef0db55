"""The commands: each parses, calls the library and shows the result."""
