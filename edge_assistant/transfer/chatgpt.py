"""Reads one conversation of a ChatGPT export: a tree of messages, of which one branch was on the screen."""

import json
import re
from functools import partial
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

_SHOWN = ("text", "multimodal_text")
_WORKING = ("code", "thoughts", "reasoning_recap", "model_editable_context", "user_editable_context")
# A widget in a reply: its kind, then its arguments.
_MARKER = re.compile("\ue200([^\ue200-\ue202]*)\ue202?([^\ue200\ue201]*)\ue201")
_REFERENCES = ("cite", "filecite", "memcite", "i", "image_group", "navlist", "filenavlist")  # They have no wording.
_LEFTOVER = re.compile("[\ue200-\ue206]|【\\d+(?::\\d+)?†[^【】]*】")


def read_conversation(entry: Record, report: Report) -> Conversation:
    nodes, last = entry["mapping"], entry.get("current_node")
    messages = {id_: node["message"] for id_, node in nodes.items() if node.get("message")}
    if last not in nodes:  # Then the newest end of a branch is the best guess.
        parents = {node.get("parent") for node in nodes.values()}
        ends = [id_ for id_ in reversed(messages) if id_ not in parents]
        last = max(ends, key=lambda id_: messages[id_].get("create_time") or 0, default=None)
    thread = [id_ for id_ in thread_to(nodes, last, lambda node: node.get("parent")) if id_ in messages]
    report.skip("message", OTHER_BRANCH, len(messages) - len(thread))
    identity = entry.get("conversation_id") or entry.get("id") or [entry.get("create_time"), thread[:1]]
    started, updated = read_moment(entry.get("create_time")), read_moment(entry.get("update_time"))
    said = [_message(id_, messages[id_], report) for id_ in thread]
    return Conversation(derived_uid("chatgpt", str(identity)), entry.get("title"), started, updated, said)


def _message(id_: str, message: Record, report: Report) -> Said:
    content, at = message.get("content") or {}, read_moment(message.get("create_time"))
    role, kind = ROLES.get(message["author"]["role"]), content.get("content_type", "text")
    hidden = (message.get("metadata") or {}).get("is_visually_hidden_from_conversation")
    if role is None or hidden or message.get("recipient") not in ("all", None) or kind in _WORKING:
        return Said(id_, None, "", at)
    if kind not in _SHOWN:
        count_unknown(report, kind)
        return Said(id_, role, "", at)
    text = "\n".join(filter(None, (_part(part, report) for part in content.get("parts") or [])))
    return Said(id_, role, _as_shown(text, report) if role == "assistant" else text, at)


def _part(part: Any, report: Report) -> str:
    """Typed text, or an object: the transcript of speech has `text`, and a picture has none."""
    text = part.get("text") if isinstance(part, dict) else part
    if not isinstance(text, str) and part:
        report.skip("attachment", "a picture, a recording or a file")
    return text if isinstance(text, str) else ""


def _as_shown(reply: str, report: Report) -> str:
    shown = _LEFTOVER.sub("", _MARKER.sub(partial(_wording, report), reply))
    return shown if shown == reply else shown.rstrip()


def _wording(report: Report, marker: re.Match[str]) -> str:
    kind, arguments = marker.groups()
    if kind in _REFERENCES:
        return ""
    if kind in ("url", "video", "link_title"):
        return arguments.partition("\ue202")[0]
    try:
        match json.loads(arguments):
            case [_, str(name), *_]:  # An entity or a product, after its category or id.
                return name
            case {"selections": list(products)}:
                return ", ".join(product[1] for product in products)
            case {"name": str(name)} | {"title": str(name)}:
                return name
    except (ValueError, LookupError, TypeError, RecursionError):
        pass
    count_unknown(report, kind)
    return ""
