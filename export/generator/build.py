"""What `setup` does: says what a generator will cost, then builds it in a scratch folder and moves it into place."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from filelock import FileLock
from safetensors.numpy import load_file

from edge_assistant.errors import ModelError
from edge_assistant.export.generator.checkpoint import Checkpoint
from edge_assistant.export.generator.graph import MAX_POSITIONS, write_graph
from edge_assistant.export.generator.template import turn_format
from edge_assistant.export.generator.tokenizer import original_tokenizer, piecewise
from edge_assistant.files import fingerprint
from edge_assistant.inference.build_record import GUESSES, RECORD, BuildRecord, calibration_for
from edge_assistant.inference.guessing import TABLE
from edge_assistant.inference.shipped import checksum
from edge_assistant.paths import generator_folder, source_to_build
from edge_assistant.settings import Settings


@dataclass(frozen=True)
class Costs:
    """In bytes. Disk and memory are estimates."""

    download: int
    disk: int
    memory: int


class Build:
    """Creating one refuses an unsuitable model, before any weights are downloaded."""

    def __init__(self, model: str) -> None:
        source = source_to_build(model)
        self.folder = generator_folder(source)
        self.checkpoint = Checkpoint(source)
        self._turns = turn_format(self.checkpoint)

    def costs(self) -> Costs:
        shape, download = self.checkpoint.shape, self.checkpoint.download_size()
        layer = shape.hidden * (2 * (shape.heads + shape.kv_heads) * shape.head_size + 3 * shape.feed_forward)
        size = int(0.65 * shape.layers * layer + 1.13 * (2 - shape.tied) * shape.vocabulary * shape.hidden)
        cache = Settings.context * shape.cache_width * np.dtype(np.float16).itemsize
        return Costs(download, disk=download + size, memory=size + cache + 500_000_000)

    def check_disk(self) -> None:
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        needed, free = self.costs().disk, shutil.disk_usage(self.folder.parent).free
        if needed > free:
            raise ModelError(f"Setup needs {needed / 1e9:.1f} GB of disk, and {free / 1e9:.1f} GB is free.")

    def run(self, advance: Callable[[], object] = lambda: None, *, quantized: bool = True) -> Path:
        """`advance` is called once for each layer. An interrupted run leaves any earlier build as it was."""
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        scratch = self.folder.with_name(f"{self.folder.name}.partial")
        with FileLock(f"{self.folder}.lock"):
            shutil.rmtree(scratch, ignore_errors=True)
            self.check_disk()
            scratch.mkdir()
            self._write(scratch, advance, quantized)
            shutil.rmtree(self.folder, ignore_errors=True)
            scratch.rename(self.folder)
        return self.folder

    def _write(self, folder: Path, advance: Callable[[], object], quantized: bool) -> None:
        checkpoint, shape = self.checkpoint, self.checkpoint.shape
        weights = checkpoint.weights_checksum()
        calibration = calibration_for(weights)
        statistics = load_file(calibration) if calibration else {}
        write_graph(checkpoint, folder, quantized=quantized, calibration=statistics, advance=advance)
        np.savez(
            folder / GUESSES, allow_pickle=False, **{name: statistics[name] for name in TABLE if name in statistics}
        )
        piecewise(original_tokenizer(checkpoint)).save(str(folder / "tokenizer.json"), pretty=False)
        record = BuildRecord(
            source=checkpoint.source,
            weights=weights,
            calibration=checksum(calibration) if calibration else None,
            files={file.name: fingerprint(file) for file in folder.iterdir()},
            positions=min(shape.positions, MAX_POSITIONS),
            frequencies=shape.frequencies,
            turns=self._turns,
            unrotated_layers=shape.differences.unrotated_layers,
        )
        (folder / RECORD).write_text(json.dumps(vars(record), indent=2), "utf-8")
