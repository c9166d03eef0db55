"""Keeps what was forgotten here out of a backup's records, by the rule that forgetting itself uses.

This folder keeps only the uids of what it forgot. The words come from the backup, which still holds those facts.
A merge has no preview, so only the sure sentences are cut, and the doubtful ones are kept and reported.
"""

from collections import defaultdict

from edge_assistant.api import Memory
from edge_assistant.memory.forgetting import Rule
from edge_assistant.memory.learning import Progress
from edge_assistant.storage.imports import Arrivals
from edge_assistant.transfer.backup import Backup
from edge_assistant.transfer.records import Record
from edge_assistant.transfer.report import Report, counted
from edge_assistant.transfer.survey import Survey

_DOUBTS_SHOWN, _LONGEST_DOUBT = 10, 120


class Screen:
    def __init__(self, memory: Memory, survey: Survey) -> None:
        self._models, self._survey, self._here = memory.models, survey, Arrivals(memory.store.db)
        self._stored = {fact.text for fact in self._here.stored_facts()}
        self.barred: set[str] = set()  # The uids of the backup's facts that stay out.
        self._erased: dict[str, str] = {}  # By uid, the texts of those that no sentence may state either.
        if self._here.has_forgotten():
            self._find_barred()
        self._rule = Rule(self._models, list(self._erased.values()))
        self._changed: dict[str, Record | None] = {}  # By uid.
        self._stated: defaultdict[str, list[str]] = defaultdict(list)  # Erased facts, by a message that stated them.
        self._asked: dict[str, str] = {}  # The user's last message, by chat.
        self._cuts, self._doubts = 0, list[str]()

    def _find_barred(self) -> None:
        incoming = {uid: fact for uid, fact in self._survey.facts.items() if not self._here.fact_id(uid)}
        for uid, fact in incoming.items():
            is_forgotten = self._here.fact_is_forgotten(uid)
            if is_forgotten:
                self.barred.add(uid)
            if (is_forgotten or self._here.was_erased(fact.message)) and not self._is_still_told(uid):
                self._erase_with_history(uid)
        rule = Rule(self._models, list(self._erased.values()))
        for uid, fact in incoming.items() if self._erased else ():
            if uid not in self.barred and rule.cut(fact.text).going:  # The other folder learned it by itself.
                self._erased[uid] = fact.text
                self.barred.add(uid)

    def _is_still_told(self, uid: str) -> bool:
        """True of a fact that was told again, or only dropped or relearned while its words were kept."""
        fact = self._survey.facts[uid]
        source = self._here.message_text(fact.message)
        if fact.text in self._stored:
            return True
        if source is None:
            return False
        return not self._here.was_erased(fact.message) or bool(Rule(self._models, [fact.text]).cut(source).going)

    def _erase_with_history(self, uid: str) -> None:
        versions = [uid]
        for version in versions:
            if version not in self._erased and not self._here.fact_id(version):
                self._erased[version] = self._survey.facts[version].text
                self.barred.add(version)
                versions += self._survey.replaced[version]

    def read(self, backup: Backup, report: Report, progress: Progress) -> None:
        """Judge the records that are new here, before any is written: the reader must not hold the lock."""
        for done, record in enumerate(backup if self._erased else (), 1):
            if record["type"] == "chat" and not self._here.id_of("chats", record["uid"]):
                names = [name for name in ("title", "label") if record[name] and self._rule.cut(record[name]).going]
                self._changed[record["uid"]] = record | dict.fromkeys(names)
            elif record["type"] == "message":
                self._read_message(record)
            progress(done, self._survey.count)
        if self._cuts:
            report.note(f"Cut {counted(self._cuts, 'sentence')} that stated what you forgot.")
        if self._doubts:
            report.note(f"Kept {counted(len(self._doubts), 'sentence')} that may bear on what you forgot:")
            report.notes += [f"  {doubt}" for doubt in self._doubts[:_DOUBTS_SHOWN]]

    def passed(self, record: Record) -> Record | None:
        """The chat or message as it may come in, or None if nothing of it may."""
        return self._changed.get(record["uid"], record)

    def _read_message(self, record: Record) -> None:
        uid, linked = record["uid"], [self._erased[fact] for fact in record["mentions"] if fact in self._erased]
        if record["role"] == "user":
            self._asked[record["chat"]] = uid
            self._stated[uid] += linked
        if self._here.id_of("messages", uid) or self._here.is_forgotten(uid):
            return
        seen = [self._asked.get(record["chat"], ""), *record["quotes"]]
        given = [*linked, *(fact for message in seen for fact in self._stated[message])]
        stated, given = (linked, []) if record["role"] == "user" else ([], given)
        hidden = record["hidden"] and [(start, end) for start, end in record["hidden"]]
        cut = self._rule.cut(record["text"], stated=stated, given=given, hidden=hidden)
        self._stated[uid] += list(self._erased.values()) if cut.going and not self._stated[uid] else []
        self._cuts += len(cut.going) if cut.text else 0
        self._doubts += [_shown(sentence, record) for sentence in cut.doubtful]
        changes = self._side_texts(record) | ({"text": cut.text, "hidden": cut.hidden} if cut.going else {})
        if changes:
            self._changed[uid] = record | changes if changes.get("text") != "" else None

    def _side_texts(self, record: Record) -> Record:
        """The changes to a message's `previous` and to the facts that were dropped from it."""
        changes: Record = {}
        if record["previous"] and (cut := self._rule.cut(record["previous"])).going:
            changes["previous"] = cut.text or None
        kept = [text for text in record["dropped"] if not self._rule.cut(text).going]
        return changes if kept == record["dropped"] else changes | {"dropped": kept}


def _shown(sentence: str, message: Record) -> str:
    words = " ".join(sentence.split())[:_LONGEST_DOUBT] if message["hidden"] == [] else "(it may hold a secret)"
    return f"{message['said_at'][:10]}: {words}"
