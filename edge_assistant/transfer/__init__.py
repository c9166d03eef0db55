"""Moves a user's data in and out: backups, readable lists of facts, and other assistants' exports."""
