"""Merges a backup into the store. Rows that are here stay as they are, and what was forgotten here stays out."""

from collections import defaultdict
from collections.abc import Callable
from datetime import date, datetime

from edge_assistant.memory.forgetting import SALT
from edge_assistant.memory.forgetting_words import Wording, folded
from edge_assistant.memory.learning import Progress
from edge_assistant.storage.records import Period, periods_to_json
from edge_assistant.storage.store import Store
from edge_assistant.transfer.backup import Backup, Record, damaged
from edge_assistant.transfer.intake import Intake, columns, derived_uid
from edge_assistant.transfer.merging import plan_merge
from edge_assistant.transfer.report import FORGOTTEN, PRESENT, Report

_REPORTED = 1000  # Records between reports of progress.


class Restore:
    """Each row is added in one transaction with its links to rows that are here, so a second run only carries on."""

    def __init__(self, store: Store, backup: Backup, report: Report) -> None:
        self._store, self._db, self._backup, self._report = store, store.db, backup, report
        self._uid = derived_uid("restore", backup.checksum)
        self._intake = Intake(store, self._uid, report, is_restore=True)
        self._chats: dict[str, Record] = {}
        self._mentioners: defaultdict[str, list[str]] = defaultdict(list)  # By fact.
        self._replaced: defaultdict[str | None, list[str]] = defaultdict(list)  # By the fact that replaced them.
        self._own: dict[tuple[str, float], str] = {}  # The uids of facts that only this folder has, by text and time.
        self._facts: dict[str, tuple[str, float]] = {}  # The text and time of the backup's facts, by uid.
        self._barred: dict[str, Wording] = {}  # The backup's facts that were forgotten here, and their history.
        self._unanswered: set[str] = set()  # Chats whose last message was barred, so that its reply is too.

    def run(self, progress: Progress) -> None:
        self._survey(progress)
        self._plan_merge()
        put: dict[str, Callable[[Record], None]] = {
            "import": self._import,
            "chat": self._chat,
            "message": self._message,
            "fact": self._fact,
            "forgotten": self._forgotten,
            "salt": lambda record: self._db.set_meta(SALT + record["value"], record["value"]),
        }
        self._intake.each(self._backup, self._backup.count, lambda record: put[record["type"]](record), progress)

    def _survey(self, progress: Progress) -> None:
        """Read the whole backup, which checks it, and note the links that point forwards. Nothing is changed."""
        chats, barred = set(), []
        for done, record in enumerate(self._backup, 1):
            if record["type"] == "chat":
                chats.add(record["uid"])
            elif record["type"] == "message":
                if record["chat"] not in chats:
                    raise damaged(f"record {done:,} belongs to a chat that is missing")
                for fact in record["mentions"]:
                    self._mentioners[fact].append(record["uid"])
            elif record["type"] == "fact":
                self._facts[record["uid"]] = record["text"], datetime.fromisoformat(record["said_at"]).timestamp()
                self._replaced[record["replaced_by"]].append(record["uid"])
                barred += [record["uid"]] if self._intake.fact_is_forgotten(record["uid"]) else []
            if done % _REPORTED == 0:
                progress(done, self._backup.count)
        for uid in barred:
            if uid not in self._barred:
                self._barred[uid] = Wording(self._facts[uid][0])
                barred += [older for older in self._replaced[uid] if not self._intake.fact_id(older)]
        rows = self._db.rows("SELECT uid, text, time FROM facts")
        self._own = {(text, time): uid for uid, text, time in rows if uid not in self._facts}

    def _plan_merge(self) -> None:
        """A fact that both sides hold has met all the others already, and the user may have overruled the outcome."""
        theirs = set(self._facts.values())
        rows = self._db.rows("SELECT uid, text, time FROM facts WHERE replaced_by IS NULL ORDER BY time, id")
        if own := [uid for uid, text, time in rows if uid not in self._facts and (text, time) not in theirs]:
            incoming = [uid for uid in self._replaced[None] if self._facts[uid] not in self._own]
            incoming = [uid for uid in incoming if uid not in self._barred and not self._intake.fact_id(uid)]
            plan_merge(self._db, self._uid, own, incoming)

    def _tells(self, text: str | None, role: str = "user") -> bool:
        """Whether a text states a fact that was forgotten here, as another copy of this folder may have since."""
        if not (text and self._barred):
            return False
        plain = folded(text)
        return any(wording.may_be_in(plain) and wording.stated_in(text, role) for wording in self._barred.values())

    def _import(self, record: Record) -> None:
        if not self._intake.id_of("imports", record["uid"]):
            self._db.insert("imports", **columns(record, "source"), restore_id=self._intake.import_id())

    def _chat(self, record: Record) -> None:
        self._chats[record["uid"]] = record | {name: None for name in ("title", "label") if self._tells(record[name])}

    def _message(self, record: Record) -> None:
        chat, role = record["chat"], record["role"]
        linked = not self._barred.keys().isdisjoint(record["mentions"]) if role == "user" else chat in self._unanswered
        self._unanswered.discard(chat)
        if not self._intake.id_of("messages", record["uid"]) and (linked or self._tells(record["text"], role)):
            self._unanswered.update([chat] if role == "user" else [])
            self._report.skip("message", FORGOTTEN)
            return
        record = record | {"previous": None} if self._tells(record["previous"], "assistant") else record
        if id_ := self._intake.add_message(self._chats[chat], record):
            for fact_id in filter(None, map(self._intake.fact_id, record["mentions"])):
                self._store.facts.mention(id_, fact_id)

    def _fact(self, record: Record) -> None:
        intake, uid = self._intake, record["uid"]
        if intake.fact_id(uid):
            self._report.skip("fact", PRESENT)
        elif twin := intake.id_of("facts", self._own.get(self._facts[uid])):  # Both imported the same export.
            intake.mark_same(uid, twin)
            self._report.skip("fact", PRESENT)
        elif uid in self._barred or intake.fact_is_forgotten(uid) or intake.is_forgotten(record["message"]):
            self._report.skip("fact", FORGOTTEN)
        else:
            self._add_fact(record)

    def _add_fact(self, record: Record) -> None:
        intake, facts = self._intake, self._store.facts
        dates = [Period(phrase, *map(date.fromisoformat, days)) for phrase, *days in record["dates"]]
        id_ = self._db.insert(
            "facts",
            **columns(record, "text", "pinned"),
            dates=periods_to_json(dates),
            message_id=intake.id_of("messages", record["message"]),
            replaced_by=intake.fact_id(record["replaced_by"]),
            import_id=intake.import_id(record["import"]),
        )
        for message_id in filter(None, (intake.id_of("messages", uid) for uid in self._mentioners[record["uid"]])):
            facts.mention(message_id, id_)
        for old_id in filter(None, map(intake.fact_id, self._replaced[record["uid"]])):
            # A fact that was replaced here stays so. The end of the new fact's own chain would close a loop.
            if facts.get(old_id).replaced_by is None and facts.latest(facts.get(id_)).id != old_id:
                facts.replace(old_id, id_)
                if self._is_restored(old_id):  # Then the backup has the last word on pins.
                    facts.pin(id_, record["pinned"])

    def _is_restored(self, fact_id: int) -> bool:
        sql = "SELECT restore_id FROM facts JOIN imports ON imports.id = import_id WHERE facts.id = ?"
        return bool(self._db.value(sql, fact_id) == self._intake.import_id())

    def _forgotten(self, record: Record) -> None:
        self._intake.mark(record["uid"])
        if self._intake.id_of("facts", record["uid"]):
            self._report.skip("erasure", "this folder has the fact, and a restore erases nothing")
