"""Turns one conversation of a ChatGPT or Claude export into a chat record and its message records."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from edge_assistant.memory.secrets import find_secrets
from edge_assistant.text import MAX_MESSAGE
from edge_assistant.transfer.backup import Record
from edge_assistant.transfer.intake import derived_uid
from edge_assistant.transfer.report import Report

_CITATION = re.compile("\ue200[^\ue200\ue201]*\ue201|【\\d+(?::\\d+)?†[^【】]*】")
_OTHER_BRANCH = "on a branch that was edited or regenerated"
_MAX_TITLE = 200


@dataclass(frozen=True)
class Said:
    id: object
    role: str | None  # None for what the user never saw as part of the conversation.
    text: str
    at: datetime | None


def read_moment(value: Any) -> datetime | None:
    """An export's time, which is UTC unless it says otherwise, in this machine's zone: "tomorrow" depends on it."""
    try:
        if isinstance(value, str) and not value.replace(".", "").isdigit():
            at = datetime.fromisoformat(value)
        else:
            at = datetime.fromtimestamp(seconds / 1000 if (seconds := float(value)) > 1e11 else seconds, UTC)
        return at.replace(tzinfo=at.tzinfo or UTC).astimezone() if 1970 < at.year < 3000 else None
    except (TypeError, ValueError, OverflowError, OSError):
        return None


def _thread(nodes: dict[str, Any], last: Any, parent: Callable[[Any], Any]) -> list[str]:
    """The ids from the root to `last`. A loop of parents ends it."""
    path: dict[str, None] = {}
    while last in nodes and last not in path:
        path[last] = None
        last = parent(nodes[last])
    return list(reversed(path))


def chatgpt(entry: Record, report: Report) -> list[Record]:
    nodes, last = entry["mapping"], entry.get("current_node")
    messages = {id_: node["message"] for id_, node in nodes.items() if node.get("message")}
    if last not in nodes:  # Then the newest end of a branch is the best guess.
        parents = {node.get("parent") for node in nodes.values()}
        ends = [id_ for id_ in reversed(messages) if id_ not in parents]
        last = max(ends, key=lambda id_: messages[id_].get("create_time") or 0, default=None)
    thread = [id_ for id_ in _thread(nodes, last, lambda node: node.get("parent")) if id_ in messages]
    report.skip("message", _OTHER_BRANCH, len(messages) - len(thread))
    said = [_chatgpt_message(id_, messages[id_]) for id_ in thread]
    identity = entry.get("conversation_id") or entry.get("id") or [entry.get("create_time"), thread[:1]]
    at = read_moment(entry.get("create_time"))
    return list(_records(derived_uid("chatgpt", str(identity)), entry.get("title"), at, said, report))


def _chatgpt_message(id_: str, message: Record) -> Said:
    role, content = message["author"]["role"], message.get("content") or {}
    hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
    shown = not hidden and message.get("recipient") in ("all", None)
    shown = shown and content.get("content_type", "text") in ("text", "multimodal_text")
    # A part is typed text, or an object: the transcript of speech has `text`, and a picture has none.
    parts = (part.get("text") if isinstance(part, dict) else part for part in content.get("parts") or [])
    text = "\n".join(part for part in parts if isinstance(part, str) and part)
    text = _CITATION.sub("", text) if role == "assistant" else text
    role = role if shown and role in ("user", "assistant") else None
    return Said(id_, role, text, read_moment(message.get("create_time")))


def claude(entry: Record, report: Report) -> list[Record]:
    nodes = {str(message.get("uuid") or place): message for place, message in enumerate(entry["chat_messages"])}
    thread = list(nodes)
    if any(message.get("parent_message_uuid") in nodes for message in nodes.values()):
        last = entry.get("current_leaf_message_uuid")
        thread = _thread(nodes, last if last in nodes else thread[-1], lambda node: node.get("parent_message_uuid"))
    report.skip("message", _OTHER_BRANCH, len(nodes) - len(thread))
    said = [_claude_message(id_, nodes[id_]) for id_ in thread]
    identity = entry.get("uuid") or [entry.get("created_at"), thread[:1]]
    at = read_moment(entry.get("created_at"))
    return list(_records(derived_uid("claude", str(identity)), entry.get("name"), at, said, report))


def _claude_message(id_: str, message: Record) -> Said:
    # Where there are blocks, `text` also holds the thinking and the tool calls.
    blocks = message.get("content") or [{"type": "text", "text": message.get("text")}]
    text = "\n\n".join(block["text"] for block in blocks if block.get("type") == "text" and block.get("text"))
    role = {"human": "user", "assistant": "assistant"}.get(message["sender"])
    return Said(id_, role, text, read_moment(message.get("created_at")))


def _records(uid: str, title: object, at: datetime | None, thread: list[Said], report: Report) -> Iterator[Record]:
    kept = []
    for said in thread:
        if said.role is None:
            report.skip("message", "system, tool or hidden text")
        elif not said.text.strip():
            report.skip("message", "no text")
        elif len(said.text) > MAX_MESSAGE:
            report.skip("message", f"longer than {MAX_MESSAGE:,} characters")
        else:
            kept.append(said)
    if not any(said.role == "user" for said in kept):
        report.skip("chat", "no text of yours")
        return
    at = at or next(filter(None, (said.at for said in kept)), None) or datetime.now().astimezone()
    title = title[:_MAX_TITLE] if isinstance(title, str) else ""
    title = title if title.strip() and not find_secrets(title) else None
    yield {"type": "chat", "uid": uid, "said_at": at.isoformat(), "label": None, "title": title}
    unlearned = {"type": "message", "previous": None, "secret": False, "learned": False, "import": None}
    for said in kept:
        at = said.at or at
        words = {"role": said.role, "text": said.text, "said_at": at.isoformat()}
        yield unlearned | words | {"uid": derived_uid(uid, said.id)}
