"""Routes a message, and gathers the evidence for its kind."""

from collections.abc import Sequence
from datetime import datetime

from edge_assistant.memory.search import Search
from edge_assistant.memory.specialists import Specialists
from edge_assistant.recall.evidence import Answer, Evidence, Row, Standing
from edge_assistant.recall.intent import Intent
from edge_assistant.storage.store import Store

_MESSAGES, _WISHES = 5, 4
_ANSWERS = 0.5


class Recaller:
    def __init__(self, store: Store, models: Specialists, search: Search) -> None:
        self._store, self._models, self._search = store, models, search

    def route(self, text: str, at: datetime, earlier: str | None = None) -> Intent:
        return Intent.of(self._models.router.route(text, earlier), text, at, earlier)

    def gather(self, intent: Intent, said: Sequence[str] = ()) -> Evidence:
        """`said` is what the user has written in this chat, which the generator can see and the store may lack."""
        return Evidence() if intent.ask == "none" else Evidence(self._nearest(intent.text, intent.at))

    def ask(self, question: str, at: datetime) -> Answer | None:
        rows = self._nearest(question, at)
        verdicts = self._models.reader.read(question, [row.text for row in rows])
        for verdict, row in sorted(zip(verdicts, rows, strict=True), key=lambda pair: -pair[0].answers):
            if verdict.answers > _ANSWERS:
                return Answer(verdict.answer, (row,))
        return None

    def standing(self, before: Standing | None = None) -> Standing:
        """`before` is what this chat's last prompt held. Its profile is kept while true, since a change costs time."""
        facts = self._store.facts
        return Standing(tuple(map(Row.of_fact, facts.pinned())), tuple(map(Row.of_fact, facts.wishes(_WISHES))))

    def _nearest(self, text: str, at: datetime) -> tuple[Row, ...]:
        query = self._search.query(text, at)
        hits = self._search.messages(query, _MESSAGES)[:_MESSAGES]
        facts = self._search.facts(query, _MESSAGES, hits)[:_MESSAGES]
        return tuple(Row.of_fact(fact) for fact, _ in facts)
