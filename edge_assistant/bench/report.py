"""A run's report as text: a table with a chart, or two runs side by side."""

import json
from collections.abc import Iterator
from math import isfinite, log10
from pathlib import Path
from typing import Any

from edge_assistant.errors import InputError

Report = dict[str, Any]  # As `bench --json` prints it.
_CONDITIONS = ("machine", "options", "versions", "models")
_BAR = 40


def read_report(path: Path) -> Report:
    """Checks whatever `comparison` reads."""
    try:
        report: Report = json.loads(path.read_bytes())
        times = [figures[name] for figures in report["components"].values() for name in ("p50_ms", "p95_ms")]
        if not all(isfinite(number) and number >= 0 for number in [*times, report["peak_memory_mb"]]):
            raise ValueError("A figure is out of range.")
        _conditions(report)
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f"{path} is not a saved run. Make one with: edge-assistant bench --json > FILE") from error
    return report


def _number(value: float | None, width: int = 9) -> str:
    text = "-" if value is None else f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"
    return f" {text}".rjust(width)


def table(report: Report) -> Iterator[str]:
    machine, options = report["machine"], report["options"]
    yield f"{machine['cpu']}, {machine['logical_cores']} logical cores, threads: {options['threads'] or 'one a core'}"
    model = f"Model {options['model']}, {options['prompt_tokens']:,}-token prompts, " if options["model"] else ""
    yield f"{model}{options['messages']:,} stored messages"
    yield ""
    yield f"{'':<18}{'p50 ms':>9}{'p95 ms':>9}{'cold ms':>9}{'n':>4}{'tokens/s':>10}  p50, ███ is 10x"
    for name, figures in report["components"].items():
        times = "".join(_number(figures[key]) for key in ("p50_ms", "p95_ms", "cold_ms"))
        bar = "█" * round(3 * log10(max(figures["p50_ms"], 0.02) / 0.01))
        yield f"{name:<18}{times} {figures['samples']:>3}{_number(figures.get('tokens_per_second'), 10)}  {bar}"
    if stages := report["turn_stages_ms"]:
        total = sum(stages.values())
        yield ""
        yield f"{'Stages of a turn':<18}{'mean ms':>9}"
        for name, spent in sorted(stages.items(), key=lambda pair: -pair[1]):
            yield f"{name:<18}{_number(spent)}{spent / total:>6.0%}  {'█' * round(_BAR * spent / total)}".rstrip()
        yield f"{'turn':<18}{_number(total)}"
    yield ""
    generator = "" if options["model"] else ", without a generator"
    yield f"Peak memory of a short chat{generator}: {report['peak_memory_mb']:,} MB"


def _conditions(report: Report) -> dict[str, object]:
    return {f"{group}.{name}": value for group in _CONDITIONS for name, value in report[group].items()}


def comparison(before: Report, after: Report) -> Iterator[str]:
    """The two runs' figures, then what else differed between them."""
    yield f"{'':<18}{'p50 ms':>18}{'':>8}{'p95 ms':>18}"
    yield f"{'':<18}" + f"{'before':>9}{'after':>9}{'change':>8}" * 2
    for name in before["components"] | after["components"]:
        old, new = (report["components"].get(name, {}) for report in (before, after))
        yield f"{name:<18}" + "".join(_pair(old.get(key), new.get(key)) for key in ("p50_ms", "p95_ms"))
    yield f"{'peak memory, MB':<18}{_pair(before['peak_memory_mb'], after['peak_memory_mb'])}"
    old, new = _conditions(before), _conditions(after)
    if changed := [name for name in old | new if old.get(name) != new.get(name) and name != "options.components"]:
        yield ""
        yield "The runs differ in:"
    for name in changed:
        values = old.get(name), new.get(name)
        brief = not any(isinstance(value, dict | list) for value in values)
        yield f"  {name}: {values[0]} -> {values[1]}" if brief else f"  {name}"


def _pair(old: float | None, new: float | None) -> str:
    change = f"{new / old - 1:+.0%}" if old and new is not None else "-"
    return f"{_number(old)}{_number(new)} {change:>7}"
