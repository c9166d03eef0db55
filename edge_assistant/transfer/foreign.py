"""Imports other assistants' exports. The whole file is read and checked before the first row is added."""

import hashlib
import json
from collections.abc import Iterable
from datetime import datetime, timedelta
from tempfile import TemporaryFile
from typing import IO, Any

from edge_assistant.api import Memory
from edge_assistant.errors import InputError
from edge_assistant.memory.learning import Progress
from edge_assistant.text import moment
from edge_assistant.transfer import chatgpt, claude, gemini, open_webui
from edge_assistant.transfer.conversations import UNDATED, Conversation, read_moment
from edge_assistant.transfer.intake import Intake, derived_uid
from edge_assistant.transfer.listed import MAX_LISTED, Listed, add_facts, too_many
from edge_assistant.transfer.records import Record
from edge_assistant.transfer.report import Report, counted

_UNREADABLE = ("item", "damaged, or of an unknown kind")
_MAX_UNREADABLE = 1000
_NOTHING = "The file holds no ChatGPT, Claude, Gemini or Open WebUI conversations, and no mem0 memories."


def import_entries(memory: Memory, entries: Iterable[Any], report: Report, progress: Progress) -> None:
    name = report.source
    with TemporaryFile() as spool:  # It has no name, so a kill leaves nothing.
        export = _Export(spool, report)
        export.read(entries)
        report.source = f"the {' and '.join(sorted(export.kinds))} {name}"
        export.save_messages(memory, progress)
    add_facts(memory, export.facts, report, progress, name=name)


class _Export:
    def __init__(self, spool: IO[bytes], report: Report) -> None:
        self._spool, self._report = spool, report
        self.kinds: set[str] = set()
        self.facts: list[Listed] = []
        self._users: set[str] = set()  # Those whose memories a mem0 dump holds.
        self._activity = gemini.Activity()
        self._uids, self._count, self._earliest = hashlib.sha256(), 0, moment()

    def read(self, entries: Iterable[Any]) -> None:
        for entry in entries:
            try:
                self._take(entry)
            except (AttributeError, KeyError, TypeError, RecursionError):
                self._report.skip(*_UNREADABLE)
            if self._report.skipped[_UNREADABLE] > _MAX_UNREADABLE:
                raise InputError(_NOTHING)
            if len(self.facts) > MAX_LISTED:
                raise too_many()
        for conversation in self._activity.conversations(self._report):
            self._keep("Gemini export", conversation)
        if not self.kinds:
            raise InputError(" ".join([_NOTHING, *self._report.notes]))
        if len(self._users - {""}) > 1:
            raise InputError("The dump holds several users' memories. Dump only your own, by your user_id.")

    def _take(self, entry: Any) -> None:
        report = self._report
        match entry:
            case str():
                self.facts.append(Listed(entry))
                self.kinds.add("list")
            case {"mapping": _}:
                self._keep("ChatGPT export", chatgpt.read_conversation(entry, report))
            case {"chat_messages": _}:
                self._keep("Claude export", claude.read_conversation(entry, report))
            case {"data_files": list()}:
                raise claude.only_links(entry)
            case {"conversations_memory": _} | {"project_memories": _}:
                report.note(claude.MEMORIES)
            case {"chat": dict()} | {"history": {"messages": _}}:
                self._keep("Open WebUI export", open_webui.read_conversation(entry, report))
            case {"header": _, "title": _}:
                if gemini.is_activity(entry):
                    self._activity.add(entry, report)
                else:
                    report.skip("item", "activity in another of Google's products")
            case _:
                self._take_memory(entry)

    def _take_memory(self, entry: Record) -> None:
        text = entry["memory"].strip()
        self.kinds.add("mem0 dump")
        self._users.add(str(entry.get("user_id") or ""))
        if "assistant" in (entry.get("attributed_to"), entry.get("role")):
            self._report.skip("fact", "said by the assistant, not by you")
            return
        uid = derived_uid("mem0", str(entry["id"])) if entry.get("id") else None
        at = read_moment(entry.get("updated_at")) or read_moment(entry.get("created_at"))
        self.facts.append(Listed(text, at, uid=uid))

    def _keep(self, kind: str, conversation: Conversation) -> None:
        records = list(conversation.records(self._report))
        self.kinds.add(kind)
        for record in records:
            self._spool.write(json.dumps(record).encode() + b"\n")
            self._uids.update(record["uid"].encode())
            if (at := datetime.fromisoformat(record["said_at"])) != UNDATED:
                self._earliest = min(self._earliest, at)
        self._count += len(records)

    def save_messages(self, memory: Memory, progress: Progress) -> None:
        intake = Intake(memory.store, derived_uid(self._uids.hexdigest()), self._report)
        earliest = min(self._earliest, intake.imports.earliest() or self._earliest)
        before_all = (earliest - timedelta(days=1)).astimezone().isoformat()
        chat: Record = {}
        undated: set[str] = set()

        def put(record: Record) -> None:
            is_undated = record["said_at"] == UNDATED.isoformat()
            dated = record | {"said_at": before_all} if is_undated else record
            if record["type"] == "chat":
                chat.update(dated)
            elif intake.add_message(chat, dated) and is_undated:
                undated.add(chat["uid"])

        self._spool.seek(0)
        intake.each(map(json.loads, self._spool), self._count, put, progress)
        if undated:
            self._report.note(
                f"{counted(len(undated), 'chat')} had no date, and got {before_all[:10]}: before everything else, so "
                "as to replace no newer fact."
            )
