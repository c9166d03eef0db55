"""What another app asks to have remembered. Each app's writes form one import, so they can be listed and undone."""

from datetime import datetime
from uuid import uuid4

from edge_assistant.api import Memory
from edge_assistant.errors import InputError
from edge_assistant.storage.imports import Ledger
from edge_assistant.storage.records import Fact
from edge_assistant.text import checked, moment, printable
from edge_assistant.transfer.intake import Intake, chat_record, derived_uid, message_record
from edge_assistant.transfer.report import Report

_MAX_NAME = 60


def remember_from(memory: Memory, client: str, text: str, at: datetime | None = None) -> list[Fact]:
    """Save a message under a client's name, and return the new facts learned from it."""
    memory.require_writable()
    store, text, at = memory.store, checked(text), moment(at)
    if memory.is_request_to_forget(text):
        raise InputError(
            "Nothing was saved or erased. Only the user can forget something: edge-assistant memories forget"
        )
    name = " ".join(printable(client).split())[:_MAX_NAME] or "with no name"
    report = Report(f"the client {name}")
    with store.db.transaction():
        uid = Ledger(store.db).uid_for(report.source) or uuid4().hex
        intake = Intake(store, uid, report)
        # A day's messages share a chat, so that one may refer to the last.
        chat = chat_record(derived_uid(uid, at.date().isoformat()), at, f"From {report.source}")
        message = store.chats.get(intake.add_message(chat, message_record(uuid4().hex, "user", text, at)))
    return memory.learner.learn(message) if message else []
