"""Opens ONNX sessions and tokenizers, and batches their inputs."""

import ctypes
import mmap
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from edge_assistant.inference.cores import default_threads

_BATCH_TOKENS = 512


def open_session(path: Path, *, threads: int = 0, options: ort.SessionOptions | None = None) -> ort.InferenceSession:
    """Open a graph on the CPU. Zero threads means one for each core that the process may use."""
    options = options or ort.SessionOptions()
    options.add_session_config_entry("session.prepack.enable_parallel", "1")
    options.intra_op_num_threads = threads or default_threads()
    options.log_severity_level = 4  # Failures are raised; a log line would tear the app's screen.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    slower = ["SkipLayerNormFusion"]  # Its kernel takes ten times as long as the two that it stands for.
    return ort.InferenceSession(str(path), options, providers=["CPUExecutionProvider"], disabled_optimizers=slower)


def open_large_session(path: Path, weights: Path, *, threads: int = 0) -> tuple[ort.InferenceSession, mmap.mmap]:
    """Open a graph whose weights lie beside it. Their mapping must be kept for as long as the session.

    The runtime repacks nearly all of them, so the file's pages are given back as it goes.
    """
    with weights.open("rb") as file:
        mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    options, buffer = ort.SessionOptions(), np.frombuffer(mapping, np.uint8)
    options.add_external_initializers_from_files_in_memory([weights.name], [buffer], [len(buffer)])
    options.add_session_config_entry("session.use_external_initializer_file_buffers_directly", "1")
    with ThreadPoolExecutor() as pool:
        opening = pool.submit(open_session, path, threads=threads, options=options)
        while wait([opening], 0.1).not_done:
            mapping.madvise(mmap.MADV_DONTNEED)
    mapping.madvise(mmap.MADV_DONTNEED)
    return opening.result(), mapping


def release_freed_memory() -> None:
    """glibc keeps what a closed session freed, which is gigabytes, until it is asked. Other C libraries do not."""
    trim = getattr(ctypes.pythonapi, "malloc_trim", None)
    if trim:
        trim(0)


def open_tokenizer(path: Path) -> Tokenizer:
    """Open a tokenizer that reads a typed control token, such as `<|im_end|>`, as plain text."""
    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.encode_special_tokens = True
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def batches(encodings: Sequence[Encoding]) -> Iterator[tuple[list[int], dict[str, NDArray[np.int64]]]]:
    """A BERT's inputs, in batches of like length, each with its rows' places in `encodings`."""
    waiting = sorted(range(len(encodings)), key=lambda place: -len(encodings[place]))
    while waiting:
        width = len(encodings[waiting[0]])
        places = [i for i in waiting[: max(1, _BATCH_TOKENS // width)] if len(encodings[i]) > 0.8 * width]
        del waiting[: len(places)]
        arrays = np.zeros((3, len(places), width), np.int64)
        for row, place in enumerate(places):
            encoding = encodings[place]
            arrays[:, row, : len(encoding)] = encoding.ids, encoding.attention_mask, encoding.type_ids
        yield places, dict(zip(("input_ids", "attention_mask", "token_type_ids"), arrays, strict=True))
