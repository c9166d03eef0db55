"""An offline chat assistant that remembers its user."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from edge_assistant.errors import EdgeAssistantError

# onnxruntime's native code reads this as it loads; its Python switch comes too late.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

if TYPE_CHECKING:
    from edge_assistant.chat.assistant import Assistant
    from edge_assistant.memory.memory import Memory

__all__ = ["Assistant", "EdgeAssistantError", "Memory"]

_MODULES = {"Assistant": "edge_assistant.chat.assistant", "Memory": "edge_assistant.memory.memory"}


def __getattr__(name: str) -> Any:
    """Import on first use, so that `--help` does not wait for the model libraries."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)
