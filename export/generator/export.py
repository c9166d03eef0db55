"""Makes the file that ships for one base model: its calibration and, for `fast`, its adapter."""

from pathlib import Path

from safetensors.numpy import load_file, save_file

from edge_assistant.export.generator.adapter import train_adapter
from edge_assistant.export.generator.calibrate import cache_scales, calibrate
from edge_assistant.export.generator.checkpoint import Checkpoint
from edge_assistant.export.public_data import PublicData
from edge_assistant.export.small_model import record_checksums
from edge_assistant.inference.shipped import checksum
from edge_assistant.paths import PROFILES, model_source


def export_generator(model: str, data: PublicData, output: Path, work: Path, *, steps: int | None = None) -> str:
    """Returns a line that reports the result."""
    checkpoint = Checkpoint(model_source(model))
    name = f"{checksum(checkpoint.download()[0])}.safetensors"
    work /= name[:12]
    for folder in (work, output):
        folder.mkdir(parents=True, exist_ok=True)
    if not (work / name).exists():
        chats = min(steps or 24, 24)
        measured = calibrate(checkpoint, data, chats=chats)
        if checkpoint.shape.kv_heads == checkpoint.shape.heads:  # Then a float cache rivals the weights in size.
            measured["cache"] = cache_scales(checkpoint, data, chats=chats)
        save_file(measured, work / name)
    tensors, report = load_file(work / name), f"Wrote {name}."
    if checkpoint.source == PROFILES["fast"]:
        adapter, before, after = train_adapter(checkpoint, data, work, steps=steps)
        tensors |= adapter
        report += f" On general replies, the adapter takes perplexity from {before:.2f} to {after:.2f}."
    save_file(tensors, output / name)
    record_checksums(output)
    return report
