"""Reads one conversation of a Claude export, and knows the export's other files."""

from edge_assistant.errors import InputError
from edge_assistant.text import printable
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

MEMORIES = (
    "Claude's memories are its own summary, not your words, so they were not imported. To keep any of them, put those "
    "in a list of facts and import that."
)
_SHOWN = ("text", "voice_note")
_WORKING = ("thinking", "redacted_thinking", "tool_use", "tool_result", "token_budget")


def read_conversation(entry: Record, report: Report) -> Conversation:
    nodes = {str(message.get("uuid") or place): message for place, message in enumerate(entry["chat_messages"])}
    thread = list(nodes)
    if any(message.get("parent_message_uuid") in nodes for message in nodes.values()):
        last = entry.get("current_leaf_message_uuid")
        thread = thread_to(nodes, last if last in nodes else thread[-1], lambda node: node.get("parent_message_uuid"))
    report.skip("message", OTHER_BRANCH, len(nodes) - len(thread))
    identity = entry.get("uuid") or [entry.get("created_at"), thread[:1]]
    started, updated = read_moment(entry.get("created_at")), read_moment(entry.get("updated_at"))
    said = [_message(id_, nodes[id_], report) for id_ in thread]
    return Conversation(derived_uid("claude", str(identity)), entry.get("name"), started, updated, said)


def _message(id_: str, message: Record, report: Report) -> Said:
    # Where there are blocks, `text` also holds the thinking and the tool calls.
    blocks = message.get("content") or [{"type": "text", "text": message.get("text")}]
    for block in blocks:
        if block.get("type") not in (*_SHOWN, *_WORKING):
            count_unknown(report, block.get("type"))
    attached = max(len(message.get(name) or []) for name in ("attachments", "files"))
    report.skip("attachment", "a picture, a recording or a file", attached)
    text = "\n\n".join(block["text"] for block in blocks if block.get("type") in _SHOWN and block.get("text"))
    return Said(id_, ROLES.get(message["sender"]), text, read_moment(message.get("created_at")))


def only_links(manifest: Record) -> InputError:
    """The links themselves are not shown: each opens the user's data, and works only once."""
    names = [str(file.get("filename")) for file in manifest["data_files"] if file.get("category") == "conversations"]
    wanted = printable(", ".join(names)[:200]) or "conversations-000.zip"
    return InputError(f"This is Claude's list of download links. Fetch {wanted} by its link there, and import that.")
