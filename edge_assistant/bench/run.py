"""Runs the chosen components on a temporary store, and gathers the report."""

import gc
import platform
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np
from cpuinfo import get_cpu_info

from edge_assistant.api import Memory
from edge_assistant.bench.components import COMPONENTS, Component, Rig, Sample
from edge_assistant.bench.filling import fill
from edge_assistant.bench.footprint import chat_peak_mb
from edge_assistant.bench.report import Report
from edge_assistant.bench.synthetic import Synthetic
from edge_assistant.errors import InputError, ModelError
from edge_assistant.inference.build_record import BuildRecord
from edge_assistant.inference.shipped import manifest
from edge_assistant.text import moment

_FEWEST, _MOST = 3, 100  # Warm samples, unless a number is asked for.
_TRIES = 20
_ENCODED = 500
_LIBRARIES = ("edge-assistant", "onnxruntime", "tokenizers", "hnswlib", "numpy")


@dataclass(frozen=True, kw_only=True)
class Plan:
    components: Sequence[str] = ()  # None named means all.
    model: str = "quality"
    threads: int = 0
    prompt_tokens: int = 128
    messages: int = 1000
    samples: int | None = None


def run_bench(plan: Plan, progress: Callable[[int, int], object] = lambda *_: None) -> Report:
    if unknown := [name for name in plan.components if name not in COMPONENTS]:
        raise InputError(f"There is no component {unknown[0]!r}. Choose from: {', '.join(COMPONENTS)}.")
    chosen = {name: part for name, part in COMPONENTS.items() if name in (plan.components or COMPONENTS)}
    models = {name: files for name, files in manifest().items() if name != "generator"}
    generator = plan.model if any(component.needs_generator for component in chosen.values()) else None
    options = asdict(plan) | {"components": list(chosen), "model": generator}
    if generator:
        record = BuildRecord.check(generator, contents=False)
        models["generator"] = {"source": record.source, "weights": record.weights, **record.files}
    started, components, stages = moment(None), {}, dict[str, float]()
    with TemporaryDirectory(prefix="edge-assistant-bench-") as folder:
        progress(0, len(chosen) + 1)
        home = Path(folder)
        questions = _prepare(home, plan)
        peak_memory = chat_peak_mb(home, generator, plan.prompt_tokens)
        for done, (name, component) in enumerate(chosen.items(), 1):
            progress(done, len(chosen) + 1)
            text = Synthetic(name)  # A component reads the same messages, whichever others are chosen.
            text.questions.extend(questions)
            gc.collect()  # Freeing the last component's models must not count towards this one's time.
            cold, *warm = _sample(component, Rig(home, plan.model, plan.prompt_tokens, text), plan.samples)
            components[name] = _figures(cold, warm)
            stages |= _mean_stages(warm)
    return {
        "components": components,
        "turn_stages_ms": stages,
        "peak_memory_mb": peak_memory,
        "options": options,
        "started_at": started.isoformat(timespec="seconds"),
        "machine": describe_machine(),
        "versions": {name: version(name) for name in _LIBRARIES}
        | {"python": platform.python_version(), "sqlite": sqlite3.sqlite_version},
        "models": models,
    }


def _prepare(home: Path, plan: Plan) -> list[str]:
    """Fill the store, and return questions that it can answer."""
    (home / "settings.toml").write_text(f"threads = {plan.threads}\nseed = 0\n", "utf-8")
    history = Synthetic()
    with Memory.open(home) as memory:
        fill(memory, iter(history.said, None), plan.messages, encoded=_ENCODED)
    return list(history.questions)


def _sample(component: Component, rig: Rig, wanted: int | None) -> list[Sample]:
    """The cold sample, then the warm ones."""

    def take() -> Sample:
        for sample in filter(None, islice(samples, _TRIES)):
            return sample
        raise ModelError(f"The generator wrote nothing in {_TRIES} tries. Run: edge-assistant doctor")

    with closing(component.samples(rig)) as samples:
        taken = [take() for _ in range(1 + (wanted or 0))]
        deadline = perf_counter() + component.seconds
        while not wanted and len(taken) <= _MOST and (len(taken) <= _FEWEST or perf_counter() < deadline):
            taken.append(take())
    return taken


def percentiles_ms(seconds: Sequence[float]) -> tuple[float, float]:
    """The median and the 95th percentile."""
    p50, p95 = np.percentile(seconds, [50, 95]) * 1000
    return round(float(p50), 3), round(float(p95), 3)


def _figures(cold: Sample, warm: Sequence[Sample]) -> dict[str, float]:
    seconds = [sample.seconds for sample in warm]
    p50, p95 = percentiles_ms(seconds)
    figures = {"p50_ms": p50, "p95_ms": p95, "mean_ms": round(1000 * sum(seconds) / len(warm), 3)}
    figures |= {"cold_ms": round(1000 * cold.seconds, 3), "samples": len(warm)}
    if tokens := sum(sample.tokens for sample in warm):
        figures["tokens_per_second"] = round(tokens / sum(seconds), 1)
    return figures


def _mean_stages(samples: Sequence[Sample]) -> dict[str, float]:
    """Means, since medians do not add up."""
    names = dict.fromkeys(name for sample in samples for name in sample.stages)
    return {name: round(1000 * sum(s.stages.get(name, 0) for s in samples) / len(samples), 3) for name in names}


def describe_machine() -> dict[str, Any]:
    cpu = get_cpu_info()
    vector = [flag for flag in cpu.get("flags", []) if flag.startswith(("avx", "amx", "asimd", "i8mm", "sve"))]
    name = cpu.get("brand_raw", platform.machine())
    return {"cpu": name, "logical_cores": cpu["count"], "vector_instructions": vector, "system": platform.platform()}
