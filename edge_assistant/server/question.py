"""A request for a chat completion, checked and put in the assistant's terms."""

import json
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from edge_assistant import InputError, Sampling
from edge_assistant.server.refusal import Refusal
from edge_assistant.text import checked, whole_characters

REMEMBERING, PRIVATE = "edge-assistant", "edge-assistant-private"
MODELS = (REMEMBERING, PRIVATE)
_HISTORY = 100  # Exchanges: more than the generator's context holds.
# What the assistant cannot do, with the values that ask for none of it.
_UNSUPPORTED: dict[str, tuple[object, ...]] = {
    "tools": ([],),
    "tool_choice": ("none", "auto"),
    "functions": ([],),
    "function_call": ("none", "auto"),
    "n": (1,),
    "response_format": ({"type": "text"},),
    "logprobs": (False,),
    "top_logprobs": (0,),
    "logit_bias": ({},),
    "modalities": (["text"],),
    "audio": (),
    "web_search_options": (),
}
# How Open WebUI's templates begin: for titles, tags, follow-ups, queries and documents; emoji; merged replies; tools.
_TEMPLATES = (
    "### Task:",
    "Your task is to reflect the speaker's",
    "You have been provided with a set of responses",
    "Available Tools:",
)


class Exchange(NamedTuple):
    said: str
    reply: str = ""


@dataclass(frozen=True)
class Question:
    model: str
    text: str
    earlier: tuple[Exchange, ...] = ()
    instructions: str = ""
    sampling: Sampling | None = None
    stops: tuple[str, ...] = ()
    is_chore: bool = False  # The client's program wrote it, and not the user.
    streams: bool = False
    streams_usage: bool = False


class _Strict(BaseModel):
    model_config = ConfigDict(strict=True)


class _Part(_Strict):
    type: str
    text: str = ""


class _Message(_Strict):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: list[_Part] | None = None
    tool_calls: list[Any] | None = None

    @field_validator("content", mode="before")
    @classmethod
    def _as_parts(cls, content: object) -> object:
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    @property
    def text(self) -> str:
        return whole_characters("\n".join(part.text for part in self.content or []))


class _StreamOptions(_Strict):
    include_usage: bool | None = None


class _Body(_Strict):
    model_config = ConfigDict(extra="allow")

    model: str
    messages: Annotated[list[_Message], Field(min_length=1)]
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    max_tokens: Annotated[int, Field(ge=1)] | None = None
    max_completion_tokens: Annotated[int, Field(ge=1)] | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    seed: int | None = None
    stop: Annotated[list[Annotated[str, Field(max_length=200)]], Field(max_length=16)] | None = None

    @field_validator("stop", mode="before")
    @classmethod
    def _as_list(cls, stop: object) -> object:
        return [stop] if isinstance(stop, str) else stop


def read_question(data: bytes) -> Question:
    """Raises a Refusal that names what is wrong."""
    body = _validated(data)
    check_model(body.model)
    _check_supported(body)
    instructions = "\n".join(message.text for message in body.messages if message.role in ("system", "developer"))
    *earlier, last = _exchanges(body.messages)
    seed = None if body.seed is None else body.seed % 2**64  # The API allows a negative one.
    sampling = Sampling(body.temperature, seed, body.max_completion_tokens or body.max_tokens)
    return Question(
        body.model,
        last.said,
        tuple(earlier[-_HISTORY:]),
        instructions,
        None if sampling == Sampling() else sampling,
        tuple(filter(None, body.stop or ())),
        is_chore=_is_template(last.said) or instructions.startswith(_TEMPLATES[-1]),
        streams=bool(body.stream),
        streams_usage=bool(body.stream_options and body.stream_options.include_usage),
    )


def check_model(model: str) -> None:
    """A mistyped private id must not be taken for the one that remembers."""
    if model not in MODELS:
        raise Refusal(404, f"There is no such model. Use {' or '.join(MODELS)}.", param="model", code="model_not_found")


def _validated(data: bytes) -> _Body:
    try:
        return _Body.model_validate(json.loads(data))
    except ValidationError as error:
        fault = error.errors()[0]
        param = ".".join(map(str, fault["loc"])) or None
        raise Refusal(
            400, f"{param}: {fault['msg']}." if param else "The body must be an object.", param=param
        ) from None
    except (ValueError, RecursionError):
        raise Refusal(400, "The body is not valid JSON.") from None


def _check_supported(body: _Body) -> None:
    for name, harmless in _UNSUPPORTED.items():
        if (body.model_extra or {}).get(name) not in (None, *harmless):
            message = f"`{name}` is not supported: this server writes one reply, in plain text. Leave it out."
            raise Refusal(400, message, param=name, code="unsupported_parameter")
    for number, sent in enumerate(body.messages):
        param = f"messages.{number}"
        if sent.tool_calls or sent.role in ("tool", "function"):
            raise Refusal(400, "Tools and their results are not supported.", param=param, code="unsupported_value")
        if any(part.type != "text" for part in sent.content or []):
            message = "Images, audio and files are not supported. Send text only."
            raise Refusal(400, message, param=param, code="unsupported_value")


def _exchanges(messages: list[_Message]) -> list[Exchange]:
    """Each of the user's messages with what answered it. The last is the one to answer."""
    spoken = [message for message in messages if message.role in ("user", "assistant")]
    if not spoken or spoken[-1].role != "user":
        raise Refusal(400, "The last message must be the user's. A reply cannot be continued.", param="messages")
    try:
        checked(spoken[-1].text)
    except InputError as error:
        raise Refusal(400, str(error), param="messages") from None
    exchanges: list[Exchange] = []
    for message in spoken:
        if message.role == "assistant" and exchanges:
            said, reply = exchanges.pop()
            exchanges.append(Exchange(said, f"{reply}\n{message.text}".strip()))
        elif message.role == "user" and message.text.strip():
            exchanges.append(Exchange(message.text))
    return exchanges


def _is_template(text: str) -> bool:
    """A template that was reworded still quotes the chat between these tags."""
    return text.lstrip().startswith(_TEMPLATES) or ("<chat_history>" in text and "</chat_history>" in text)
