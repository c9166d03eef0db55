"""Trains the summarizer with each technique switched on, under one small budget, and prints a Markdown table."""

import time
from dataclasses import replace
from pathlib import Path
from statistics import mean, median

import typer
from rouge_score.rouge_scorer import RougeScorer

from edge_assistant.export.public_data import PublicData, read_rows
from edge_assistant.export.summarizer.corpus import msc_turns
from edge_assistant.export.summarizer.export import export_summarizer
from edge_assistant.export.summarizer.model import Switches
from edge_assistant.export.summarizer.train import Recipe, train
from edge_assistant.inference.summarizer import Summarizer
from evals.patterns import extraction_is_right

_FEATURES = Switches(small_vocabulary=True, features=True)
_COVERAGE = replace(_FEATURES, pointer="soft", coverage=True)
VARIANTS = {
    "attention decoder": Switches(),
    "+ large-vocabulary trick": Switches(small_vocabulary=True),
    "+ features": _FEATURES,
    "+ hard switch": replace(_FEATURES, pointer="hard"),
    "soft pointer instead": replace(_FEATURES, pointer="soft"),
    "+ coverage": _COVERAGE,
    "coverage + hierarchical attention": replace(_COVERAGE, hierarchical=True),
    "coverage + latent variable": replace(_COVERAGE, latent=True),
}


def main(data: Path, work: Path, steps: int = 240, layers: int = 2) -> None:
    cases = read_rows(Path(__file__).parent / "data/extraction.jsonl")
    turns, scorer = msc_turns(PublicData(data), set_aside=True)[::8], RougeScorer(["rouge1", "rouge2", "rougeL"])
    print("| decoder | cases right | ROUGE-1/2/L | no summary | median ms |\n|---|---|---|---|---|")
    for number, (name, switches) in enumerate(VARIANTS.items()):
        folder = work / str(number)
        export_summarizer(train(Recipe(switches, steps, layers), PublicData(data), folder), folder / "summarizer")
        summarizer, right, times = Summarizer(folder / "summarizer", threads=1), [], []
        for case in cases:
            started = time.process_time()
            facts = summarizer.summarize(case["message"], case["previous"]).facts
            times.append(time.process_time() - started)
            right.append(extraction_is_right(case, facts))
        written = [" ".join(summarizer.summarize(turn.message, turn.previous).facts) for turn in turns]
        scores = [scorer.score(" ".join(t.facts), text) for t, text in zip(turns, written, strict=True) if t.facts]
        rouge = "/".join(f"{100 * mean(score[kind].fmeasure for score in scores):.0f}" for kind in scores[0])
        silent = mean(not text for text in written)
        print(f"| {name} | {mean(right):.0%} | {rouge} | {silent:.0%} | {1000 * median(times):.1f} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
