"""Who may use the API: a program on this machine that has the token, and never a web page."""

import os
import re
import secrets
from pathlib import Path

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from edge_assistant import InputError
from edge_assistant.server.refusal import Refusal

_VARIABLE = "EDGE_ASSISTANT_TOKEN"
# Docker Desktop carries its name for the host to loopback. Nobody can register a name under .internal.
_LOCAL_HOST = re.compile(r"(127\.0\.0\.1|localhost|host\.docker\.internal)(:\d+)?", re.IGNORECASE)


def find_token(home: Path, *, may_write: bool) -> tuple[str, str]:
    """The token, and where the user finds it. One is made if there is none."""
    if token := os.environ.get(_VARIABLE, "").strip():
        return token, _VARIABLE
    path = home / "token"
    token = path.read_text("utf-8-sig", "replace").strip() if path.exists() else ""
    if not may_write:
        if not token:
            raise InputError(f"There is no token yet, and a private start writes nothing. Set {_VARIABLE}.")
        return token, str(path)
    path.touch(0o600)
    path.chmod(0o600)
    if not token:
        token = secrets.token_urlsafe(32)
        path.write_text(f"{token}\n", "utf-8")
    return token, str(path)


class Guard:
    """Refuses a request before any of its body is read."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, os.fsencode(token)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope))
        await (refusal.response() if refusal else self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> Refusal | None:
        host = headers.get("host", "")
        if not _LOCAL_HOST.fullmatch(host):  # A page can point its own name at loopback, but must then send that name.
            return Refusal(403, "Address this server as 127.0.0.1 or localhost.", code="invalid_host")
        if headers.get("origin") not in (None, f"http://{host}"):
            return Refusal(403, "Requests from web pages are not accepted.", code="invalid_origin")
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not secrets.compare_digest(token.strip().encode("latin-1"), self._token):
            message = f"The API key must be the server's token: {_VARIABLE}, or the file `token` in its data folder."
            return Refusal(401, message, code="invalid_api_key")
        return None
