"""The HTTP side of the OpenAI-style API."""

import asyncio
import time

from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from edge_assistant.server import completion
from edge_assistant.server.access import Guard
from edge_assistant.server.answering import Answerer, Job
from edge_assistant.server.question import MODELS, check_model, read_question
from edge_assistant.server.refusal import Refusal, refusal_for

MAX_BODY = 4 * 2**20  # Bytes
_STARTED = int(time.time())


def application(answerer: Answerer, token: str) -> Starlette:
    async def complete(request: Request) -> Response:
        return await _reply(request, answerer.submit(read_question(await _body(request))))

    return Starlette(
        routes=[
            Route("/v1/models", _list_models),
            Route("/v1/models/{model}", _show_model),
            Route("/v1/chat/completions", complete, methods=["POST"]),
        ],
        middleware=[Middleware(Guard, token=token)],
        exception_handlers=dict.fromkeys((Refusal, HTTPException, ClientDisconnect, Exception), _refuse),
    )


async def _list_models(_: Request) -> Response:
    return JSONResponse({"object": "list", "data": [_model(name) for name in MODELS]})


async def _show_model(request: Request) -> Response:
    check_model(request.path_params["model"])
    return JSONResponse(_model(request.path_params["model"]))


def _model(name: str) -> dict[str, object]:
    return {"id": name, "object": "model", "created": _STARTED, "owned_by": "edge-assistant"}


async def _body(request: Request) -> bytes:
    """Starlette's own limit answers in plain text, which clients do not show."""
    too_large = Refusal(413, f"The body is over {MAX_BODY // 2**20} MiB. Start a new chat.", code="request_too_large")
    if int(request.headers.get("content-length", 0)) > MAX_BODY:
        raise too_large
    body = bytearray()
    async for piece in request.stream():
        body += piece
        if len(body) > MAX_BODY:
            raise too_large
    return bytes(body)


async def _reply(request: Request, job: Job) -> Response:
    """Nothing is sent before the first piece, so that a turn which cannot begin gets a status of its own."""
    watching = asyncio.create_task(_stop_at_hang_up(request, job))
    try:
        first = await job.next()
        if isinstance(first, Refusal):
            raise first
        if not job.question.streams:
            return JSONResponse(await completion.whole(job, first))
    finally:
        watching.cancel()
    # A streaming response watches for a hang-up by itself, and then runs its background task.
    return StreamingResponse(
        completion.streamed(job, first),
        media_type="text/event-stream",
        headers={"Cache-Control": "no-store"},
        background=BackgroundTask(job.stop),
    )


async def _stop_at_hang_up(request: Request, job: Job) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
    job.stop()


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        message = f"{error.detail}. This server has GET /v1/models and POST /v1/chat/completions."
        return Refusal(error.status_code, message).response()
    return (error if isinstance(error, Refusal) else refusal_for(error)).response()
