"""`setup`, which also runs when the app first starts."""

import sys
from itertools import count

import typer

import edge_assistant  # Its heavier names are reached through it, so that they load only when setup runs.
from edge_assistant import is_newest, is_ready
from edge_assistant.cli.common import Model, Options, Yes, options, progress_bar, tell
from edge_assistant.errors import ModelError
from edge_assistant.paths import PROFILES, default_model, generator_folder, home_folder, set_default_model
from edge_assistant.settings import Settings


def setup(context: typer.Context, model: Model = None, yes: Yes = False) -> None:
    """Download a model and build the generator. Nothing else needs the network.

    Example: edge-assistant setup --model fast
    """
    model = model or chosen_model(options(context))
    if is_newest(model):
        edge_assistant.prepare_opening(model)  # The assistant's instructions may be newer than the build.
    else:
        build(model, yes=yes)
    set_default_model(model)
    _add_answerer(model, yes=yes)
    tell(f"The generator {model} is ready, and works offline from now on. Start with: edge-assistant")


def chosen_model(given: Options) -> str:
    return given.model or Settings.load(home_folder(given.home)).model or default_model()


def first_run(model: str) -> None:
    """Build the generator if it is not ready, asking first."""
    if not is_ready(model):
        build(model, yes=False)
        if not is_ready(default_model()):
            set_default_model(model)
        _add_answerer(model, yes=False)
        tell(f"The generator {model} is ready, and works offline from now on.")


def build(model: str, *, yes: bool) -> None:
    if not (yes or sys.stdin.isatty()):
        command = f"edge-assistant setup --model {model} --yes"
        raise ModelError(f"The generator needs setting up, and there is no terminal to ask in. Run: {command}")
    from huggingface_hub.utils import disable_progress_bars  # type: ignore[attr-defined]

    disable_progress_bars()
    job, earlier = edge_assistant.Build(model), generator_folder(model)
    costs = job.costs()
    tell(f"Setting up {job.checkpoint.source}")
    tell(f"  Download  {costs.download / 1e9:.1f} GB, once")
    tell(f"  Disk      about {costs.disk / 1e9:.1f} GB, with the generator in {job.folder.parent}")
    tell(f"  Memory    about {costs.memory / 1e9:.1f} GB while chatting")
    tell("If this is interrupted, run it again: the download goes on from where it stopped.")
    if not yes:
        typer.confirm("Go ahead?", default=True, abort=True, err=True)
    job.check_disk()
    _download(job)
    with progress_bar("Building") as progress:
        layers, done = job.checkpoint.shape.layers, count(1)
        progress(0, layers)
        job.run(lambda: progress(next(done), layers))
        edge_assistant.prepare_opening(model)
    if earlier != job.folder:
        tell(f"The generator that {model} stood for until now is still in {earlier}. You may delete that folder.")
    _offer_to_delete(job, may_ask=not yes)


def _add_answerer(model: str, *, yes: bool) -> None:
    """Chatting works without it, so a failure is only told. Whoever brings their own generator may be offline."""
    if model not in PROFILES or edge_assistant.has_answerer():
        return
    question = "Also download the model that finds answers in documents (0.3 GB)?"
    if not (yes or (sys.stdin.isatty() and typer.confirm(question, default=True, err=True))):
        tell("Documents are read less surely without their model. To get it, run: edge-assistant setup --yes")
        return
    try:
        with progress_bar("Downloading the model for documents") as progress:
            edge_assistant.build_answerer(progress)
    except ModelError as error:
        tell(str(error))


def _download(job: "edge_assistant.Build") -> None:
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn, TransferSpeedColumn

    columns = ("Downloading", BarColumn(), DownloadColumn(), TransferSpeedColumn(), TimeRemainingColumn(), "left")
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:

        def report(done: int, total: int) -> None:
            if not bar.tasks:  # Begun at what is here already, so that those bytes do not count towards the speed.
                bar.add_task("", completed=done, total=total)
            bar.update(bar.task_ids[0], completed=done)

        job.checkpoint.download(report)


def _offer_to_delete(job: "edge_assistant.Build", *, may_ask: bool) -> None:
    size = sum(path.stat().st_size for path in job.checkpoint.own_downloads())
    if not size:
        return
    tell(f"Only building again needs the {size / 1e9:.1f} GB of downloaded weights in {job.checkpoint.folder}.")
    if may_ask and typer.confirm("Delete them?", default=False, err=True):
        job.checkpoint.delete_own_downloads()
