"""An offline chat assistant that remembers its user. This is the public API, and front ends import nothing deeper."""

import os

import lazy_loader

# onnxruntime's native code reads this as it loads; its Python switch comes too late.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

# `__init__.pyi` lists the names. Each is imported on first use, so that `--help` does not wait for model libraries.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
