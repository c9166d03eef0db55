"""A conversation from another assistant's export, whichever it is, and the records that it becomes."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from edge_assistant.memory.secret_patterns import formatted_secrets
from edge_assistant.storage.records import Role
from edge_assistant.text import MAX_MESSAGE
from edge_assistant.transfer.intake import chat_record, derived_uid, message_record
from edge_assistant.transfer.records import Record
from edge_assistant.transfer.report import Report

OTHER_BRANCH = "on a branch that was edited or regenerated"
UNDATED = datetime.min.replace(tzinfo=UTC)  # Stands in until the export's earliest date is known.
ROLES: dict[object, Role] = {"user": "user", "human": "user", "assistant": "assistant"}
_MAX_TITLE = 200


@dataclass(frozen=True)
class Said:
    id: object
    role: Role | None  # None for what the user never saw as part of the conversation.
    text: str
    at: datetime | None


@dataclass(frozen=True)
class Conversation:
    uid: str
    title: object
    started: datetime | None
    updated: datetime | None
    thread: list[Said]

    def records(self, report: Report) -> Iterator[Record]:
        """Its chat, then its messages. One without a time has that of the one before."""
        kept = [(said, said.role) for said in self.thread if _is_kept(said, report) and said.role]
        if not any(role == "user" for _, role in kept):
            report.skip("chat", "no text of yours")
            return
        times = [self.started, *(said.at for said in self.thread), self.updated]
        at = next(filter(None, times), UNDATED)
        yield chat_record(self.uid, at, _title(self.title))
        for said, role in kept:
            at = said.at or at
            yield message_record(derived_uid(self.uid, said.id), role, said.text, at)


def _is_kept(said: Said, report: Report) -> bool:
    if said.role is None:
        report.skip("message", "system, tool or hidden text")
    elif not said.text.strip():
        report.skip("message", "no text")
    elif len(said.text) > MAX_MESSAGE:
        report.skip("message", f"longer than {MAX_MESSAGE:,} characters")
    else:
        return True
    return False


def _title(title: object) -> str | None:
    shortened = title[:_MAX_TITLE] if isinstance(title, str) else ""
    return shortened if shortened.strip() and not any(formatted_secrets(shortened)) else None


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


def thread_to(nodes: dict[str, Any], last: Any, parent: Callable[[Any], Any]) -> list[str]:
    """The ids from the root to `last`. A loop of parents ends it."""
    path: dict[str, None] = {}
    while last in nodes and last not in path:
        path[last] = None
        last = parent(nodes[last])
    return list(reversed(path))


def count_unknown(report: Report, kind: object) -> None:
    name = kind if isinstance(kind, str) and re.fullmatch(r"[\w.-]{1,40}", kind) else "unnamed"
    report.skip("block", f"of an unknown kind ({name})")
