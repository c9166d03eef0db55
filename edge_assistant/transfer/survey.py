"""A first reading of a whole backup, which checks it and notes the links that point forwards. Nothing is changed."""

import hashlib
from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from edge_assistant.memory.learning import Progress
from edge_assistant.transfer.backup import Backup, damaged
from edge_assistant.transfer.intake import derived_uid
from edge_assistant.transfer.records import Record

_REPORTED = 1000  # Records between reports of progress.


class Incoming(NamedTuple):
    text: str
    time: float
    message: str | None


class Survey:
    def __init__(self, backup: Backup, progress: Progress) -> None:
        self.facts: dict[str, Incoming] = {}
        self.mentioners: defaultdict[str, list[str]] = defaultdict(list)  # By fact.
        self.standing_in: defaultdict[str, list[str]] = defaultdict(list)  # Replies, by fact.
        self.quoters: defaultdict[str, list[str]] = defaultdict(list)  # By the message that they quote.
        self.replaced: defaultdict[str | None, list[str]] = defaultdict(list)  # By the fact that replaced them.
        self.count = 0
        self._chats: set[str] = set()
        uids = hashlib.sha256()  # Not the backup's checksum, which is made from texts that may be forgotten.
        for record in backup:
            self.count += 1
            uids.update(record["uid"].encode())
            self._note(record)
            if self.count % _REPORTED == 0:
                progress(self.count, backup.count)
        self.uid = derived_uid("restore", uids.hexdigest())

    def _note(self, record: Record) -> None:
        uid = record["uid"]
        match record["type"]:
            case "chat":
                self._chats.add(uid)
            case "message":
                if record["chat"] not in self._chats:
                    raise damaged(f"record {self.count:,} belongs to a chat that is missing")
                for fact in record["mentions"]:
                    self.mentioners[fact].append(uid)
                for fact in record["standing"]:
                    self.standing_in[fact].append(uid)
                for quoted in record["quotes"]:
                    self.quoters[quoted].append(uid)
            case "fact":
                time = datetime.fromisoformat(record["said_at"]).timestamp()
                self.facts[uid] = Incoming(record["text"], time, record["message"])
                self.replaced[record["replaced_by"]].append(uid)
