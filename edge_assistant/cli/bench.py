"""`bench`: each component's latency on this machine."""

from pathlib import Path
from typing import Annotated

import typer

from edge_assistant import comparison, read_report, table
from edge_assistant.cli.common import AsJson, Model, options, progress_bar, show, show_json
from edge_assistant.cli.setup import chosen_model
from edge_assistant.errors import InputError


def bench(
    context: typer.Context,
    components: Annotated[
        list[str] | None, typer.Option("--components", help="Time only these, such as summarizer,search,first_token.")
    ] = None,
    model: Model = None,
    threads: Annotated[int, typer.Option(min=0, max=256, help="0 means one for each physical core.")] = 0,
    prompt_tokens: Annotated[int, typer.Option(min=8, max=1024, help="The length of a prompt or a paste.")] = 128,
    messages: Annotated[int, typer.Option(min=1, max=1_000_000, help="The size of the made-up store.")] = 1000,
    samples: Annotated[
        int | None, typer.Option(min=1, max=10_000, help="Warm samples of each. Default: as many as time allows.")
    ] = None,
    compare: Annotated[
        list[Path] | None,
        typer.Option(
            exists=True, dir_okay=False, help="A saved --json run to set beside this one. Twice: run nothing."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Time each component on made-up data, in a few minutes. Your own data is not opened.

    Example: edge-assistant bench --components summarizer,search --messages 10000
    """
    if compare and as_json:
        raise InputError("Save the run first with --json > FILE, then give --compare once for each file.")
    if len(compare or []) > 2:
        raise InputError("Give --compare once, to compare with a new run, or twice, to compare two saved runs.")
    reports = [read_report(path) for path in compare or []]
    if len(reports) < 2:
        from edge_assistant import Plan, run_bench

        plan = Plan(
            components=[name.strip() for names in components or [] for name in names.split(",")],
            model=model or chosen_model(options(context)),
            threads=threads,
            prompt_tokens=prompt_tokens,
            messages=messages,
            samples=samples,
        )
        with progress_bar("Timing") as progress:
            reports.append(run_bench(plan, progress))
    if as_json:
        show_json(reports[0])
    else:
        show("\n".join(comparison(*reports) if compare else table(reports[0])))
