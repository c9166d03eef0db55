"""Makes a checkpoint's tokenizer fit for a prompt that is put together, and a reply that is shown, piece by piece.

A SentencePiece tokenizer puts a space before each text that it encodes, and takes one off each that it decodes. That
is right only for a whole document, so both steps are taken out.
"""

import json
from typing import Any

from tokenizers import Tokenizer

from edge_assistant.errors import ModelError
from edge_assistant.export.generator.checkpoint import Checkpoint


def original_tokenizer(checkpoint: Checkpoint) -> Tokenizer:
    path = checkpoint.file("tokenizer.json")
    try:
        return Tokenizer.from_file(str(path))
    except Exception as error:  # The library raises nothing narrower.
        raise ModelError(f"{path} is not a tokenizer: {error}") from error


def piecewise(tokenizer: Tokenizer) -> Tokenizer:
    settings = json.loads(tokenizer.to_str())
    settings["normalizer"] = _without_added_space(settings["normalizer"], "Prepend")
    settings["pre_tokenizer"] = _without_added_space(settings["pre_tokenizer"], None)
    settings["decoder"] = _without_added_space(settings["decoder"], "Strip")
    return Tokenizer.from_str(json.dumps(settings))


def _without_added_space(step: dict[str, Any] | None, unwanted: str | None) -> dict[str, Any] | None:
    if step is None or step["type"] == unwanted:
        return None
    match step["type"]:
        case "Sequence":
            [name] = step.keys() - {"type"}
            inner = [_without_added_space(part, unwanted) for part in step[name]]
            return step | {name: [part for part in inner if part]}
        case "Metaspace":
            return step | {"prepend_scheme": "never"}
        case "ByteLevel":
            return step | {"add_prefix_space": False}
        case _:
            return step
