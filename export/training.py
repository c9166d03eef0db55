"""The training loop that the small models share: warm-up and decay, bfloat16, progress, and resuming."""

import hashlib
import time
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import is_dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from rich.console import Console
from tokenizers import Encoding
from torch import Tensor, nn

Batch = TypeVar("Batch")
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
# Without hardware for it, bfloat16 is many times slower than float32.
HALF = DEVICE.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
_SAVE_SECONDS = 60


def fit(
    model: nn.Module,
    rates: Sequence[tuple[Sequence[nn.Parameter], float]],
    batches: Sequence[Batch],
    loss_of: Callable[[Batch], Tensor],
    checkpoint: Path,
    *,
    recipe: object = None,
) -> None:
    """One step for each batch.

    A later call carries on from `checkpoint` if it has the same starting weights, rates, batches and `recipe`.
    """
    trained = [parameter.requires_grad for parameter in model.parameters()]
    run = _fingerprint([model.state_dict(), trained, [rate for _, rate in rates], batches, recipe])
    model.to(DEVICE).train()
    groups = [{"params": [p for p in parameters if p.requires_grad], "lr": rate} for parameters, rate in rates]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.01, betas=(0.9, 0.98), fused=True)
    done, total = 0, len(batches)
    if checkpoint.exists() and (saved := torch.load(checkpoint, map_location=DEVICE)).get("run") == run:
        model.load_state_dict(saved["model"])
        optimizer.load_state_dict(saved["optimizer"])
        done = saved["done"]
    console, started, losses = Console(stderr=True), time.monotonic(), []
    for step in range(done, total):
        for group, (_, rate) in zip(optimizer.param_groups, rates, strict=True):
            group["lr"] = rate * min((step + 1) / (0.04 * total + 1), (total - step) / (0.8 * total), 1)
        with torch.autocast(DEVICE.type, torch.bfloat16, enabled=HALF):
            loss = loss_of(batches[step])
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0, foreach=True)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
        if (elapsed := time.monotonic() - started) > _SAVE_SECONDS or step + 1 == total:
            state = {"model": model.state_dict(), "optimizer": optimizer.state_dict(), "done": step + 1, "run": run}
            checkpoint.parent.mkdir(parents=True, exist_ok=True)
            torch.save(state, checkpoint.with_suffix(".partial"))
            checkpoint.with_suffix(".partial").replace(checkpoint)
            left = (total - step - 1) * elapsed / len(losses) / 60
            console.print(f"step {step + 1}/{total}, loss {sum(losses) / len(losses):.3f}, {left:.0f} min left")
            started, losses = time.monotonic(), []
    model.cpu().eval()


def _fingerprint(value: object) -> str:
    digest = hashlib.sha256()
    for part in _contents(value):
        digest.update(part + b"\0")
    return digest.hexdigest()


def _contents(value: object) -> Iterator[bytes]:
    """Unlike a pickle or a repr, these are whole, and the same in every process."""
    if isinstance(value, Tensor):
        yield value.cpu().numpy().tobytes()
    elif isinstance(value, np.ndarray):
        yield value.tobytes()
    elif isinstance(value, Encoding):
        yield repr(value.ids).encode()
    elif is_dataclass(value):
        yield from _contents(vars(value))
    elif isinstance(value, Mapping):
        yield from _contents(list(value.items()))
    elif isinstance(value, Set):
        yield from _contents(sorted(value))
    elif isinstance(value, list | tuple):
        yield b"%d" % len(value)
        for item in value:
            yield from _contents(item)
    else:
        yield repr(value).encode()
