"""The one socket that the product listens on, and the server's life from start to stop."""

import os
import signal
import socket
from contextlib import closing, suppress

import uvicorn

from edge_assistant import Assistant, InputError
from edge_assistant.server.answering import Answerer
from edge_assistant.server.routes import application

_GRACE = 5  # Seconds that a stopping server waits for a client that does not read.


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise InputError(f"Cannot listen on port {port}: {reason}. Choose another with --port.") from error
    # asyncio sets this only on sockets of its own making. Without it, a first token can wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class Server(uvicorn.Server):
    def __init__(self, answerer: Answerer, token: str) -> None:
        config = uvicorn.Config(
            application(answerer, token),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_GRACE,
        )
        super().__init__(config)
        self._answerer = answerer

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._answerer.stop_all()
        await super().shutdown(sockets)


def serve_until_stopped(assistant: Assistant, token: str, listener: socket.socket) -> None:
    """Returns after Ctrl+C or SIGTERM, once every accepted message is saved."""
    # uvicorn raises the signal again when it has stopped, and SIGTERM's default would end the process there.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with closing(Answerer(assistant)) as answerer, suppress(KeyboardInterrupt):
        Server(answerer, token).run([listener])
