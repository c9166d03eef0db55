"""Failures that a user can act on. Each message says what to do, and holds no chat text."""


class EdgeAssistantError(Exception):
    """The base of every error that the command line shows without a traceback."""


class InputError(EdgeAssistantError, ValueError):
    """An argument or a file was refused, and nothing was changed."""


class ModelError(EdgeAssistantError):
    """A model is missing, damaged, outdated or cannot be built."""


class StoreError(EdgeAssistantError):
    """The data folder cannot be read or written."""
