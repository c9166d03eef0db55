"""Routes a message, and gathers the evidence for its kind."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from edge_assistant.errors import InputError
from edge_assistant.inference.words import sentences
from edge_assistant.memory.search import Search
from edge_assistant.memory.specialists import Specialists
from edge_assistant.recall import advice, agenda, care, corrections, profile, talk, timeline, wording
from edge_assistant.recall.amendments import with_amendments
from edge_assistant.recall.evidence import Answer, Due, Evidence, Row, Standing
from edge_assistant.recall.finder import Finder, covers
from edge_assistant.recall.intent import Intent
from edge_assistant.recall.lookup import look_up
from edge_assistant.recall.sums import add_up
from edge_assistant.storage.notes import Notes
from edge_assistant.storage.records import Fact, Message
from edge_assistant.storage.store import Store

Handler = Callable[[Finder, Intent, Sequence[str]], Evidence]
_HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(("fact", "former"), look_up),
    **dict.fromkeys(("list", "count", "total", "most", "least", "average"), add_up),
    "when": timeline.when,
    "since": timeline.since,
    "between": timeline.between,
    "order": timeline.order,
    "age": timeline.age,
    "during": timeline.during,
    "agenda": agenda.coming_up,
    "profile": profile.about_me,
    "talk": talk.topics,
    "reply": talk.earlier_reply,
}
_SECOND_CHANCE = ("fact", "list", "count", "total")  # Tried where the reader, unlike the router, sees a question.
_MAY_BE, _MAY_BE_PERSONAL, _RUNNER_UP = 0.15, 0.06, 0.015
_SURELY_ADVICE = 0.9
_CORRECTABLE = ("fact", "when", "age", "agenda")
_MEMORIES = 4  # For advice, with those to heed.
MAX_DAYS = 3660


class Recaller:
    def __init__(self, store: Store, models: Specialists, search: Search) -> None:
        self._models, self._finder, self._notes = models, Finder(store, models, search), Notes(store.db)

    def route(self, text: str, at: datetime, earlier: str | None = None) -> Intent:
        return Intent.of(self._models.router.route(text, earlier), text, at, earlier)

    def gather(self, intent: Intent, said: Sequence[str] = ()) -> Evidence:
        """`said` is what the user has written in this chat, which the generator can see and the store may lack."""
        if "despair" in intent.flags:  # The generator may take it for a plan, and offer help.
            return Evidence(reply=wording.IN_DESPAIR)
        is_request = intent.ask == "none" or bool(intent.flags & {"advice", "care", "danger", "write"})
        if not is_request or intent.ask == "reply":
            evidence = self._answer(_HANDLERS.get(intent.ask, look_up), intent, said)
            if evidence.reply and not evidence.answer:
                evidence = self._by_last_sentence(intent, said) or evidence
            is_misrouted = "foreign" in intent.flags and not evidence.answer  # The router reads other languages poorly.
            return Evidence() if is_misrouted else care.guarded(self._finder, evidence)
        cared = care.to_heed(self._finder, intent, said)
        if not cared.heed:
            return self._finished(self._for_request(intent, said))
        return self._finished(cared if cared.reply else self._beside(cared, intent, said))

    def _by_last_sentence(self, intent: Intent, said: Sequence[str]) -> Evidence | None:
        """What comes before a question may be about something else, and draw the search away."""
        *before, last = sentences(intent.text) or [""]
        alone = self.route(last, intent.at, intent.earlier) if before else None
        if alone is None or alone.ask not in _HANDLERS or alone.follows:
            return None
        return self._answer(_HANDLERS[alone.ask], alone, said)

    def _beside(self, cared: Evidence, intent: Intent, said: Sequence[str]) -> Evidence:
        """Beside something to heed, a memory that may not bear on the request only draws the generator away from it."""
        is_focused = "write" not in intent.flags and intent.ask == "none"
        other = advice.surely_helping(self._finder, intent) if is_focused else self._for_request(intent, said)
        rows = [row for row in other.rows if not any(covers(one, row) or covers(row, one) for one in cared.heed)]
        room = _MEMORIES - len(cared.heed) if is_focused or other.purpose == "advise" else len(rows)
        return replace(cared, rows=tuple(rows[:room]), purpose=other.purpose, answer=other.answer)

    def _answer(self, handler: Handler, intent: Intent, said: Sequence[str]) -> Evidence:
        evidence = handler(self._finder, intent, said)
        if intent.ask in _CORRECTABLE:
            evidence = corrections.put_right(self._finder, intent, said, evidence)
        return self._finished(evidence)

    def _finished(self, evidence: Evidence) -> Evidence:
        """With the corrections of its rows, where code has not worded them, and the names of their notes."""

        def cited(rows: Sequence[Row]) -> tuple[Row, ...]:
            return tuple(replace(row, source=self._notes.name_of(row.message_id)) for row in rows)

        evidence = evidence if evidence.reply else with_amendments(self._finder, evidence)
        return replace(evidence, rows=cited(evidence.rows), heed=cited(evidence.heed))

    def _for_request(self, intent: Intent, said: Sequence[str]) -> Evidence:
        if "foreign" in intent.flags and intent.ask == "none":  # English memories would draw the reply into English.
            return Evidence()
        if "write" in intent.flags:
            return advice.for_writing(self._finder, intent, said)
        if intent.follows and intent.ask == "none":  # The chat already holds what the first request was given.
            return Evidence()
        if intent.personal > _MAY_BE_PERSONAL:  # It may be a question that the router missed.
            found = self._as_runner_up(intent, said)
            if found.answer:
                return found if intent.ask == "none" else replace(found, purpose="advise")
        if intent.chance("advice") > _SURELY_ADVICE:  # Where it is less sure, a doubtful memory only distracts.
            return advice.advise(self._finder, intent, said)
        if intent.chance("advice", "care") > _MAY_BE:
            return advice.surely_helping(self._finder, intent)
        if intent.flags - {"secret"}:
            return Evidence()
        evidence, is_personal = advice.unasked(self._finder, intent)
        is_untried = intent.personal <= _MAY_BE_PERSONAL
        if is_untried and (is_personal or intent.chance(*_SECOND_CHANCE) > _RUNNER_UP):
            found = self._as_runner_up(intent, said)
            return found if found.answer else evidence
        return evidence

    def _as_runner_up(self, intent: Intent, said: Sequence[str]) -> Evidence:
        """A doubtful question is a list or sum only if code finds the rows for one."""
        ask = max(_SECOND_CHANCE, key=intent.chance) if intent.ask == "none" else "fact"
        found = add_up(self._finder, replace(intent, ask=ask), said) if ask != "fact" else Evidence()
        return found if found.answer and found.reply else look_up(self._finder, replace(intent, ask="fact"), said)

    def restated(self, question: str, at: datetime) -> Evidence | None:
        """For the generator's restatement of a follow-up: code's answer, shown with it, or None to go on as before."""
        intent = self.route(question, at)
        if question and intent.personal < _MAY_BE:  # "One of his comedies" was Shakespeare's, and no friend's.
            return Evidence()
        evidence = self.gather(intent) if intent.is_for_code and "maths" not in intent.flags else Evidence()
        reply = f"I take that to mean “{question}” {evidence.reply}"
        return replace(evidence, reply=reply) if evidence.is_worked_out else None

    def ask(self, question: str, at: datetime) -> Answer | None:
        """Whatever the router makes of it, the text is a question about the user's life."""
        intent = self.route(question, at)
        intent = replace(intent, chances={**intent.chances, "none": 0.0})
        handler = _HANDLERS.get(intent.ask)
        evidence = self._answer(handler, intent, ()) if handler else self._finished(self._as_runner_up(intent, ()))
        return Answer(evidence.answer, evidence.rows) if evidence.answer and evidence.rows else None

    def standing(self, before: Standing | None = None) -> Standing:
        """`before` is what this chat's last prompt held. Its profile is kept while true, since a change costs time."""
        return profile.standing(self._finder, before)

    def profile(self) -> dict[str, list[Fact]]:
        """The facts that matter, by heading."""
        return profile.grouped(self._finder)

    def agenda(self, days: int, at: datetime) -> list[Due]:
        """What is due from today until that many days on."""
        if not 0 <= days <= MAX_DAYS:
            raise InputError(f"The number of days must be from 0 to {MAX_DAYS:,}.")
        return agenda.due_between(self._finder, at.date(), at.date() + timedelta(days), at)

    def replies(self, text: str, k: int, at: datetime) -> list[Message]:
        """The best `k` of the assistant's replies, best first, however weak."""
        return [reply for reply, _ in talk.replies(self._finder, text, at, k)]
