"""`models list` and `models export`."""

from enum import StrEnum
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from edge_assistant.cli.common import AsJson, Model, show, show_json, tell
from edge_assistant.errors import InputError
from edge_assistant.paths import generator_folder

app = typer.Typer(
    help="List the models, or make the shipped ones again.\n\nExample: edge-assistant models list", no_args_is_help=True
)


class Name(StrEnum):
    summarizer = "summarizer"
    encoder = "encoder"
    ranker = "ranker"
    reader = "reader"
    router = "router"
    generator = "generator"


@app.command("list")
def list_models(as_json: AsJson = False) -> None:
    """Show the shipped models and the generators built on this machine.

    Example: edge-assistant models list --json
    """
    from edge_assistant import SHIPPED, built_models, is_ready, manifest

    found = [(name, "shipped", SHIPPED / name) for name in manifest() if name != "generator"]
    for name in built_models():
        found.append((name, "ready" if is_ready(name) else "run setup again", generator_folder(name)))
    sizes = [sum(file.stat().st_size for file in folder.glob("*")) for *_, folder in found]
    if as_json:
        show_json(
            [{"name": n, "state": s, "path": str(p), "bytes": b} for (n, s, p), b in zip(found, sizes, strict=True)]
        )
        return
    for (name, state, _), size in zip(found, sizes, strict=True):
        show(f"{name:40} {size / 1e6:6.0f} MB  {state}")


@app.command()
def export(
    name: Name,
    data: Annotated[Path, typer.Option(help="The folder of public data sets.")] = Path("data"),
    output: Annotated[Path, typer.Option(help="Gets the model's folder and a manifest.")] = Path("build/models"),
    steps: Annotated[int | None, typer.Option(min=1, help="Training steps. Default: a full run.")] = None,
    base: Annotated[
        Path | None,
        typer.Option(exists=True, file_okay=False, help="Starting weights: a checkpoint, or an exported model."),
    ] = None,
    model: Model = None,
) -> None:
    """Train or convert a shipped model, quantize it, and check it against torch. Run it again to resume.

    Example: edge-assistant models export summarizer --data ~/data
    """
    if not all(map(find_spec, ("torch", "transformers", "optimum", "onnxscript", "textblob"))):
        raise InputError("Exporting needs the export extra. In the checkout, run: pip install '.[export]'")
    from edge_assistant import export_model

    tell(export_model(name, data, output, steps=steps, base=base, model=model or "quality"))
    show(str(output / name))
