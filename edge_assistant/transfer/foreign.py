"""Imports other assistants' exports. The whole file is read and checked before the first row is added."""

import hashlib
import json
from collections.abc import Iterable
from tempfile import TemporaryFile
from typing import Any

from edge_assistant.errors import InputError
from edge_assistant.memory.learning import Progress
from edge_assistant.api import Memory
from edge_assistant.transfer.backup import Record
from edge_assistant.transfer.conversations import chatgpt, claude, read_moment
from edge_assistant.transfer.intake import Intake, derived_uid
from edge_assistant.transfer.listed import MAX_LISTED, Listed, add_facts, too_many
from edge_assistant.transfer.report import Report

_UNREADABLE = ("item", "damaged, or of an unknown kind")
_MAX_UNREADABLE = 1000


def import_entries(memory: Memory, entries: Iterable[Any], report: Report, progress: Progress) -> None:
    facts: list[Listed] = []
    users, kinds, uids, count = set(), set(), hashlib.sha256(), 0
    with TemporaryFile() as spool:  # It has no name, so a kill leaves nothing.
        for entry in entries:
            records = []
            try:
                if isinstance(entry, str):
                    facts.append(Listed(entry))
                    kinds.add("list")
                elif "mapping" in entry:
                    records = chatgpt(entry, report)
                    kinds.add("ChatGPT export")
                elif "chat_messages" in entry:
                    records = claude(entry, report)
                    kinds.add("Claude export")
                else:
                    facts += _mem0(entry, report)
                    users.add(str(entry.get("user_id") or ""))
                    kinds.add("mem0 dump")
            except (AttributeError, KeyError, TypeError):
                report.skip(*_UNREADABLE)
                if report.skipped[_UNREADABLE] > _MAX_UNREADABLE:
                    kinds.clear()
                    break
            if len(facts) > MAX_LISTED:
                raise too_many()
            for record in records:
                spool.write(json.dumps(record).encode() + b"\n")
                uids.update(record["uid"].encode())
            count += len(records)
        if not kinds:
            raise InputError("The file holds no ChatGPT or Claude conversations, and no mem0 memories.")
        if len(users - {""}) > 1:
            raise InputError("The dump holds several users' memories. Dump only your own, by your user_id.")
        report.source = f"the {' and '.join(sorted(kinds))} {report.source}"
        intake = Intake(memory.store, derived_uid(uids.hexdigest()), report)
        chat: Record = {}

        def put(record: Record) -> None:
            if record["type"] == "chat":
                chat.update(record)
            else:
                intake.add_message(chat, record)

        spool.seek(0)
        intake.each(map(json.loads, spool), count, put, progress)
    add_facts(memory, facts, report, progress)


def _mem0(entry: Record, report: Report) -> list[Listed]:
    text = entry["memory"].strip()
    if "assistant" in (entry.get("attributed_to"), entry.get("role")):
        report.skip("fact", "said by the assistant, not by you")
        return []
    uid = derived_uid("mem0", str(entry["id"])) if entry.get("id") else None
    return [Listed(text, read_moment(entry.get("created_at") or entry.get("updated_at")), uid=uid)]
