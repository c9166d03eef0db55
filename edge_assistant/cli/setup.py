"""`setup`, which also runs when the app first starts."""

import sys
from contextlib import suppress
from itertools import count

import typer

from edge_assistant.cli.common import Model, Options, Yes, options, progress_bar, tell
from edge_assistant.errors import ModelError
from edge_assistant.paths import default_model, home_folder, set_default_model
from edge_assistant.settings import Settings


def setup(context: typer.Context, model: Model = None, yes: Yes = False) -> None:
    """Download a model and build the generator. Nothing else needs the network.

    Example: edge-assistant setup --model fast
    """
    model = model or chosen_model(options(context))
    if not is_ready(model, contents=True):
        build(model, yes=yes)
    set_default_model(model)
    tell(f"The generator {model} is ready, and works offline from now on. Start with: edge-assistant")


def chosen_model(given: Options) -> str:
    return given.model or Settings.load(home_folder(given.home)).model or default_model()


def first_run(model: str) -> None:
    """Build the generator if it is not ready, asking first."""
    if not is_ready(model):
        build(model, yes=False)
        if not is_ready(default_model()):
            set_default_model(model)
        tell(f"The generator {model} is ready, and works offline from now on.")


def is_ready(model: str, *, contents: bool = False) -> bool:
    from edge_assistant.inference.build_record import BuildRecord

    with suppress(ModelError):
        BuildRecord.check(model, contents=contents)
        return True
    return False


def build(model: str, *, yes: bool) -> None:
    if not (yes or sys.stdin.isatty()):
        command = f"edge-assistant setup --model {model} --yes"
        raise ModelError(f"The generator is not set up, and there is no terminal to ask in. Run: {command}")
    from huggingface_hub.utils import disable_progress_bars, enable_progress_bars  # type: ignore[attr-defined]

    from edge_assistant.chat.transcript import prepare_opening
    from edge_assistant.export.generator.build import Build

    disable_progress_bars()
    job = Build(model)
    costs = job.costs()
    tell(f"Setting up {job.checkpoint.source}")
    tell(f"  Download  {costs.download / 1e9:.1f} GB, once")
    tell(f"  Disk      about {costs.disk / 1e9:.1f} GB, with the generator in {job.folder.parent}")
    tell(f"  Memory    about {costs.memory / 1e9:.1f} GB while chatting")
    tell("If this is interrupted, run it again.")
    if not yes:
        typer.confirm("Go ahead?", default=True, abort=True, err=True)
    if costs.download:
        enable_progress_bars()
        job.checkpoint.download()
        disable_progress_bars()
    with progress_bar("Building") as progress:
        layers, done = job.checkpoint.shape.layers, count(1)
        progress(0, layers)
        job.run(lambda: progress(next(done), layers))
        prepare_opening(model)
