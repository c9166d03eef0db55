"""A reply in OpenAI's two forms: one object, or a stream of chunks."""

import json
import time
from collections.abc import AsyncIterator
from uuid import uuid4

from edge_assistant.server.answering import Job
from edge_assistant.server.cutting import Ending
from edge_assistant.server.refusal import Refusal


async def whole(job: Job, first: str | Ending) -> dict[str, object]:
    pieces = []
    item: str | Ending | Refusal = first
    while isinstance(item, str):
        pieces.append(item)
        item = await job.next()
    if isinstance(item, Refusal):
        raise item
    message = {"role": "assistant", "content": "".join(pieces), "refusal": None}
    choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": item.reason}
    return _heading(job, "chat.completion") | {"choices": [choice], "usage": _usage(item)}


async def streamed(job: Job, first: str | Ending) -> AsyncIterator[str]:
    heading = _heading(job, "chat.completion.chunk") | ({"usage": None} if job.question.streams_usage else {})

    def chunk(delta: dict[str, str], reason: str | None = None) -> str:
        return _event(heading | {"choices": [{"index": 0, "delta": delta, "logprobs": None, "finish_reason": reason}]})

    yield chunk({"role": "assistant", "content": ""})
    item: str | Ending | Refusal = first
    while isinstance(item, str):
        yield chunk({"content": item})
        item = await job.next()
    if isinstance(item, Refusal):  # The status has gone out already.
        yield _event(item.body)
        return
    yield chunk({}, item.reason)
    if job.question.streams_usage:
        yield _event(heading | {"choices": [], "usage": _usage(item)})
    yield "data: [DONE]\n\n"


def _heading(job: Job, kind: str) -> dict[str, object]:
    return {"id": f"chatcmpl-{uuid4().hex}", "object": kind, "created": int(time.time()), "model": job.question.model}


def _usage(ending: Ending) -> dict[str, int]:
    prompt, reply = ending.prompt_tokens, ending.reply_tokens
    return {"prompt_tokens": prompt, "completion_tokens": reply, "total_tokens": prompt + reply}


def _event(value: object) -> str:
    return f"data: {json.dumps(value)}\n\n"
