"""Makes the file that ships for one base model: its calibration, its table of guesses and any adapter."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from edge_assistant.export.generator.adapter import RECIPES, train_adapter
from edge_assistant.export.generator.calibrate import calibrate, choose_bits
from edge_assistant.export.generator.checkpoint import Checkpoint
from edge_assistant.export.generator.guesses import guess_table, replies
from edge_assistant.export.generator.tokenizer import original_tokenizer
from edge_assistant.export.public_data import PublicData
from edge_assistant.export.small_model import record_checksums
from edge_assistant.inference.build_record import calibration_name
from edge_assistant.paths import source_to_build

# Decoding takes as long as reading the weights and their scales. docs/generator.md has what each choice costs.
_EIGHT_BIT_SHARE, _SMALL_MODELS_SHARE = 0.02, 0.1
_SMALL_MODEL = 2e9  # Weights. A smaller model is quick enough with finer rounding and no table of guesses.
_WIDE_BLOCKS = (128, 128)  # Weights to a scale, in 4 bits and in 8. Without calibration it is 32.


def export_generator(model: str, data: PublicData, output: Path, work: Path, *, steps: int | None = None) -> str:
    """Returns a line that reports the result."""
    checkpoint = Checkpoint(source_to_build(model))
    name = calibration_name(checkpoint.weights_checksum())
    work /= name[:12]
    for folder in (work, output):
        folder.mkdir(parents=True, exist_ok=True)
    if not (work / name).exists():
        save_file(calibrate(checkpoint, data, chats=min(steps or 24, 24)), work / name)
    tensors, report = load_file(work / name), f"Wrote {name}."
    damage, sizes = tensors.pop("damage"), tensors.pop("sizes")
    small = sizes.sum() < _SMALL_MODEL
    tensors["bits"] = choose_bits(damage, sizes, _SMALL_MODELS_SHARE if small else _EIGHT_BIT_SHARE)
    widths = (checkpoint.shape.hidden, checkpoint.shape.feed_forward)
    if not small and all(width % max(_WIDE_BLOCKS) == 0 for width in widths):
        tensors["blocks"] = np.array(_WIDE_BLOCKS, np.float32)
    if not small:
        texts = original_tokenizer(checkpoint).encode_batch(replies(data), add_special_tokens=False)
        tensors |= guess_table(text.ids for text in texts)
    if recipe := RECIPES.get(checkpoint.source):
        adapter, before, after = train_adapter(checkpoint, data, work, recipe, steps=steps)
        tensors |= adapter
        report += f" On general replies, the adapter takes perplexity from {before:.2f} to {after:.2f}."
    save_file(tensors, output / name)
    record_checksums(output)
    return report
