"""An error as OpenAI's clients expect it."""

from starlette.responses import JSONResponse

from edge_assistant import EdgeAssistantError, InputError

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "5"}}


class Refusal(Exception):
    def __init__(self, status: int, message: str, *, param: str | None = None, code: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        kind = _TYPES.get(status, "server_error" if status >= 500 else "invalid_request_error")
        self.body = {"error": {"message": message, "type": kind, "param": param, "code": code}}

    def response(self) -> JSONResponse:
        return JSONResponse(self.body, self.status, _HEADERS.get(self.status))


def refusal_for(error: Exception) -> Refusal:
    """Only our own errors are known to hold no chat text."""
    if isinstance(error, EdgeAssistantError):
        return Refusal(400 if isinstance(error, InputError) else 500, str(error))
    return Refusal(500, f"Unexpected {type(error).__name__}. Saved messages are safe.")
