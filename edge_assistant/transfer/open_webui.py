"""Reads one chat of an Open WebUI export."""

import re
from typing import Any

from edge_assistant.transfer.conversations import (
    OTHER_BRANCH,
    ROLES,
    Conversation,
    Said,
    count_unknown,
    read_moment,
    thread_to,
)
from edge_assistant.transfer.intake import derived_uid
from edge_assistant.transfer.records import Record
from edge_assistant.transfer.report import Report

# A reply holds its model's thinking and tool calls as folded blocks.
_WORKING = re.compile(
    r'<details type="(?:reasoning|tool_calls|code_interpreter)".*?(?:</details>|\Z)\s*'
    r"|\A\s*<think>.*?(?:</think>|\Z)\s*",
    re.DOTALL,
)


def read_conversation(entry: Record, report: Report) -> Conversation:
    chat = entry.get("chat", entry)  # Early exports have nothing around it.
    nodes, thread = _branch(chat)
    report.skip("message", OTHER_BRANCH, len(nodes) - len(thread))
    started = read_moment(entry.get("created_at") or chat.get("timestamp"))
    identity = entry.get("id") or chat.get("id") or [(id_, nodes[id_].get("timestamp")) for id_ in thread[:1]]
    said = [_message(id_, nodes[id_], report) for id_ in thread]
    title, updated = entry.get("title") or chat.get("title"), read_moment(entry.get("updated_at"))
    return Conversation(derived_uid("open-webui", str(identity)), title, started, updated, said)


def _branch(chat: Record) -> tuple[dict[str, Record], list[str]]:
    """Every message by id, and the ids of those that were on the screen."""
    history = chat.get("history") or {}
    nodes: dict[str, Record] = history.get("messages") or {}
    if nodes:
        last = history.get("currentId")
        if last not in nodes:
            last = max(reversed(nodes), key=lambda id_: nodes[id_].get("timestamp") or 0)
        return nodes, thread_to(nodes, last, lambda node: node.get("parentId"))
    nodes = {str(message.get("id") or place): message for place, message in enumerate(chat.get("messages") or [])}
    return nodes, list(nodes)


def _message(id_: str, message: Record, report: Report) -> Said:
    role, text = ROLES.get(message["role"].strip().lower()), _text(message.get("content"), report)
    report.skip("attachment", "a picture, a recording or a file", len(message.get("files") or []))
    if role == "assistant":
        # Later releases keep a reply as a list of items, and may leave `content` empty.
        items = [item for item in message.get("output") or [] if item.get("type") == "message"]
        text = _WORKING.sub("", text) or "\n".join(_text(item.get("content"), report) for item in items)
    return Said(id_, role, text, read_moment(message.get("timestamp")))


def _text(content: Any, report: Report) -> str:
    if isinstance(content, str):
        return content
    for part in content or []:
        if "text" not in part:
            count_unknown(report, part.get("type"))
    return "\n".join(part["text"] for part in content or [] if "text" in part)
