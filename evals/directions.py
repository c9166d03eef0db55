"""Fits recall/directions.json by ridge regression on the encoder's vectors."""

import json
from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
import typer

from edge_assistant.export.marked import plain, read_lines
from edge_assistant.export.reader.corpus import needs
from edge_assistant.export.reader.judgements import blocks
from edge_assistant.export.router.corpus import messages
from edge_assistant.recall.directions import FILE
from evals.harness import MODELS

_PENALTY = 2.0
_EACH = 200  # Texts of each sort


def fit(positives: Sequence[str], negatives: Sequence[str]) -> list[float]:
    """The weights, and then the bias."""
    x = MODELS.encoder.passages([*positives, *negatives]).astype(float)
    y = np.arange(len(x)) < len(positives)
    centred = x - x.mean(0)
    weights = np.linalg.solve(centred.T @ centred + _PENALTY * np.eye(x.shape[1]), centred.T @ (y - y.mean()))
    return [round(float(value), 4) for value in (*weights, y.mean() - x.mean(0) @ weights)]


def main() -> None:
    rng = Random(0)
    chat = [one for one in messages("messages/everyday_*.txt") if one.ask == "none" and not one.flags.get("foreign")]
    requests = [plain(one.text) for one in chat if not any(one.flags.values()) and len(one.text) < 90]
    news = [plain(one.text) for one in chat if {flag for flag, holds in one.flags.items() if holds} == {"news"}]

    def in_passing(texts: Sequence[str]) -> list[str]:
        parts = ([text.rstrip(".") + ".", *rng.sample(requests, rng.choice([1, 2]))] for text in texts)
        return [" ".join(rng.sample(part, len(part))) for part in parts]

    plain_facts = rng.sample([fact for need in needs() for fact in need.useless], _EACH)
    told = rng.sample(news, _EACH)
    ordinary = [*plain_facts, *told, *rng.sample(requests, _EACH), *in_passing([*plain_facts[::2], *told[::2]])]
    limits = read_lines(Path(__file__).parent / "fitting/needs.lines")
    heeded = {text for block in blocks("heed", set_aside=False) for sign, text in block.rows if sign == "+"}
    conditions = rng.sample(sorted(heeded), _EACH)
    fitted = {
        "need": fit([*limits, *in_passing(limits * 2)], ordinary),
        "heed": fit([*conditions, *in_passing(conditions[::2])], ordinary),
    }
    FILE.write_text(json.dumps(fitted) + "\n", "utf-8")


if __name__ == "__main__":
    typer.run(main)
