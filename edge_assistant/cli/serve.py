"""`mcp` and `serve`: the memory, for the user's other apps."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Annotated

import typer

from edge_assistant.cli.common import Model, Private, open_memory, options, tell
from edge_assistant.errors import InputError
from edge_assistant.paths import home_folder

Port = Annotated[int, typer.Option(min=0, max=65535, help="The port on 127.0.0.1. With 0, any free one.")]


def mcp(context: typer.Context, private: Private = False) -> None:
    """Offer the memory to an MCP client, over stdin and stdout. The generator is not used.

    A client with a cloud model sends what it recalls to that cloud.

    Example: edge-assistant mcp --private
    """
    _require_extra("mcp", ["mcp"])
    from edge_assistant.server.logs import log_without_text
    from edge_assistant.server.tools import memory_server

    log_without_text()
    with open_memory(context, private=private, creates=True, uses_models=True) as memory:
        memory.load()
        memory_server(memory).run("stdio")


def serve(context: typer.Context, port: Port = 8337, private: Private = False, model: Model = None) -> None:
    """Offer the assistant as an OpenAI-style API, on this machine only.

    Clients need the token in EDGE_ASSISTANT_TOKEN, or else the one that the first start keeps in the data folder.

    Example: edge-assistant serve --port 8337
    """
    _require_extra("serve", ["pydantic", "starlette", "uvicorn"])
    from edge_assistant import Assistant
    from edge_assistant.server.access import find_token
    from edge_assistant.server.listener import listen, serve_until_stopped
    from edge_assistant.server.logs import log_without_text

    log_without_text()
    given = options(context)
    with (
        listen(port) as listener,
        open_memory(context, private=private, creates=True, uses_models=True) as memory,
        Assistant(memory, model or given.model) as assistant,
    ):
        token, kept_in = find_token(home_folder(given.home), may_write=not memory.read_only)
        assistant.load()
        host, port = listener.getsockname()
        tell(f"Serving at http://{host}:{port}/v1 with the token in {kept_in}. Stop with Ctrl+C.")
        serve_until_stopped(assistant, token, listener)


def _require_extra(command: str, modules: Sequence[str]) -> None:
    if not all(map(find_spec, modules)):
        raise InputError(f"`{command}` needs the serve extra. In the project's folder, run: pip install '.[serve]'")
