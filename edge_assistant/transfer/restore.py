"""Merges a backup into the store. Rows that are here stay as they are, and what was forgotten here stays out."""

from collections.abc import Callable
from datetime import date

from edge_assistant.api import Memory
from edge_assistant.memory.learning import Progress
from edge_assistant.storage.imports import KnownList
from edge_assistant.storage.records import Period, periods_to_json
from edge_assistant.storage.witness import Witness
from edge_assistant.transfer.backup import Backup
from edge_assistant.transfer.intake import Intake
from edge_assistant.transfer.records import Record
from edge_assistant.transfer.report import FORGOTTEN, PRESENT, Report
from edge_assistant.transfer.screening import Screen
from edge_assistant.transfer.survey import Survey


def restore(memory: Memory, backup: Backup, report: Report, progress: Progress) -> None:
    survey = Survey(backup, progress)
    screen = Screen(memory, survey)
    screen.read(backup, report, progress)
    _Restore(memory, survey, screen, report).run(backup, progress)
    if (witness := Witness(memory.store.db)).has_lost() and (report.messages or survey.facts):
        witness.accept()


class _Restore:
    """Each row is added in one transaction with its links to rows that are here, so a second run only carries on."""

    def __init__(self, memory: Memory, survey: Survey, screen: Screen, report: Report) -> None:
        self._store, self._survey, self._screen, self._report = memory.store, survey, screen, report
        self._intake = Intake(memory.store, survey.uid, report, is_restore=True)
        self._here, self._ledger = self._intake.imports, self._intake.ledger
        self._chats: dict[str, Record] = {}
        self._own = [fact for fact in self._here.stored_facts() if fact.uid not in survey.facts]
        self._twins = {(fact.text, fact.time): fact.uid for fact in self._own}

    def run(self, backup: Backup, progress: Progress) -> None:
        put: dict[str, Callable[[Record], None]] = {
            "import": self._import,
            "chat": self._chat,
            "message": self._message,
            "fact": self._fact,
            "forgotten": self._forgotten,
            "list": self._list,
        }
        self._plan_merge()
        self._intake.each(backup, self._survey.count, lambda record: put[record["type"]](record), progress)

    def _plan_merge(self) -> None:
        """A fact that both sides hold has met all the others already, and the user may have overruled the outcome."""
        facts = self._survey.facts
        theirs = {(fact.text, fact.time) for fact in facts.values()}
        own = [fact.uid for fact in self._own if fact.is_current and (fact.text, fact.time) not in theirs]
        current = self._survey.replaced[None] if own else []
        incoming = [uid for uid in current if (facts[uid].text, facts[uid].time) not in self._twins]
        incoming = [uid for uid in incoming if uid not in self._screen.barred and not self._here.fact_id(uid)]
        if incoming:
            self._ledger.plan_merge(self._survey.uid, own, incoming)

    def _import(self, record: Record) -> None:
        if not self._here.id_of("imports", record["uid"]):
            columns = {name: record[name] for name in ("uid", "said_at", "source")}
            self._here.add("imports", **columns, restore_id=self._intake.import_id())

    def _chat(self, record: Record) -> None:
        self._chats[record["uid"]] = self._screen.passed(record) or record

    def _message(self, incoming: Record) -> None:
        record = self._screen.passed(incoming)
        if record is None:
            self._report.skip("message", FORGOTTEN)
        elif id_ := self._intake.add_message(self._chats[record["chat"]], record):
            for fact_id in filter(None, map(self._here.fact_id, record["mentions"])):
                self._store.facts.mention(id_, fact_id)
            if record["standing"]:
                self._store.chats.add_standing(id_, filter(None, map(self._here.fact_id, record["standing"])))
            if record["quotes"]:
                self._store.chats.add_quotes(id_, self._message_ids(record["quotes"]))
            for reply_id in self._message_ids(self._survey.quoters.get(record["uid"], [])):
                self._store.chats.add_quotes(reply_id, [id_])
            for text in record["dropped"]:
                self._here.add_dropped(id_, text)

    def _message_ids(self, uids: list[str]) -> list[int]:
        return list(filter(None, (self._here.id_of("messages", uid) for uid in uids)))

    def _fact(self, record: Record) -> None:
        here, uid = self._here, record["uid"]
        fact = self._survey.facts[uid]
        if here.fact_id(uid):
            self._report.skip("fact", PRESENT)
        elif twin := here.id_of("facts", self._twins.get((fact.text, fact.time))):  # Both imported the same export.
            here.mark_same(uid, twin)
            self._report.skip("fact", PRESENT)
        elif uid in self._screen.barred or here.fact_is_forgotten(uid):
            self._report.skip("fact", FORGOTTEN)
        else:
            self._add_fact(record)

    def _add_fact(self, record: Record) -> None:
        here, facts = self._here, self._store.facts
        dates = [Period(phrase, *map(date.fromisoformat, days)) for phrase, *days in record["dates"]]
        id_ = here.add(
            "facts",
            **{name: record[name] for name in ("uid", "said_at", "text", "pinned", "own")},
            **record["marks"],
            dates=periods_to_json(dates),
            message_id=here.id_of("messages", record["message"]),
            replaced_by=here.fact_id(record["replaced_by"]),
            import_id=self._intake.import_id(record["import"]),
        )
        for message_id in self._message_ids(self._survey.mentioners[record["uid"]]):
            facts.mention(message_id, id_)
        for reply_id in self._message_ids(self._survey.standing_in[record["uid"]]):
            self._store.chats.add_standing(reply_id, [id_])
        for old_id in filter(None, map(here.fact_id, self._survey.replaced[record["uid"]])):
            # A fact that was replaced here stays so. The end of the new fact's own chain would close a loop.
            if facts.is_current(old_id) and facts.latest(facts.get(id_)).id != old_id:
                facts.replace(old_id, id_)
                if self._ledger.restore_of(old_id) == self._intake.import_id():
                    facts.pin(id_, record["pinned"])  # Between two of its own facts, the backup has the last word.

    def _forgotten(self, record: Record) -> None:
        self._here.mark(record["uid"])
        if self._here.id_of("facts", record["uid"]):
            self._report.skip("erasure", "this folder has the fact, and a restore erases nothing")

    def _list(self, record: Record) -> None:
        if not self._ledger.has_list(record["uid"]):
            self._ledger.keep_list(KnownList(record["uid"], record["name"], record["facts"]))
