"""Words one reply: what code can say by itself, and the rest through the generator."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from itertools import chain
from time import perf_counter

from edge_assistant.chat.calculator import is_grounded, openings, states, with_times_as_said, work_out
from edge_assistant.chat.checks import (
    first_sentence,
    with_known_names,
    with_known_numbers,
    without_blanks,
    without_hazards,
)
from edge_assistant.chat.events import Done, Event, Text, Turn, Usage
from edge_assistant.chat.prompt import Exchange, Prompt, without_calculator, worked_out
from edge_assistant.chat.tags import CALCULATION, Untagged
from edge_assistant.chat.writer import Sampling, Writer, Writing
from edge_assistant.recall import wording
from edge_assistant.recall.evidence import Evidence
from edge_assistant.recall.intent import Intent

_CALCULATION_TOKENS = 64
_RESTATED = 300  # Characters
_UNASKED_SUMS = 4
_SURELY_A_SUM = 0.9
_UNCHECKED = "\n\nI could not check that with the calculator."
_NOT_SURE = "I am not sure what to say to that."


def _continued(prompt: Prompt, written: str) -> Prompt:
    return replace(prompt, now=replace(prompt.now, reply=prompt.now.reply + written))


def _checked(texts: Iterator[Text], intent: Intent, prompt: Prompt, evidence: Evidence) -> Iterator[Text]:
    if evidence.purpose == "write":
        return without_blanks(texts)
    if evidence.forbids and evidence.heed:
        return without_hazards(texts, evidence.forbids, wording.LEFT_OUT)
    if evidence.forbids:  # An answer may name the hazard, as an allergy's does. Advice that is added to it may not.
        texts = chain(first_sentence(texts), without_hazards(texts, evidence.forbids, wording.LEFT_OUT))
    if evidence.purpose in ("answer", "gather") and evidence.rows:
        known = " ".join([prompt.system, *map(_whole, (*prompt.earlier, prompt.now))])
        instead = wording.unfounded(evidence.rows)
        texts = with_known_numbers(texts, known, instead)
        is_only_about_life = intent.ask != "none" and "foreign" not in intent.flags
        return with_known_names(texts, known, instead) if is_only_about_life else texts
    return texts


def _whole(exchange: Exchange) -> str:
    return f"{exchange.notes} {exchange.said} {exchange.reply}"


class Reply:
    def __init__(self, turn: Turn, writer: Writer, sampling: Sampling | None = None, started: float = 0.0) -> None:
        self.turn = turn
        self.exchange: Exchange | None = None  # As later prompts are to hold it, up to the last piece that was read.
        self.dropped = 0  # How many of the oldest exchanges no longer fit.
        self.cut = False
        self._writer, self._sampling, self._started = writer, sampling or Sampling(), started
        self._writing: Writing | None = None
        self._first_token: float | None = None
        self._stopped = self._whole = False

    def noted(self, event: Event) -> Event:
        self.turn = self.turn.after(event)
        return event

    def word(self, intent: Intent, evidence: Evidence, prompt: Prompt) -> Iterator[Event]:
        for event in self._texts(intent, evidence, prompt):
            if self._stopped:
                return
            if isinstance(event, Text):
                self._first_token = self._first_token or perf_counter() - self._started
            yield event
        self._whole = not self._stopped

    def stop(self) -> None:
        self._stopped = True
        if self._writing:
            self._writing.stop()

    def end(self) -> Done:
        self.stop()
        return Done(not self._whole, self._first_token, self._writing.usage if self._writing else Usage())

    def _texts(self, intent: Intent, evidence: Evidence, prompt: Prompt) -> Iterator[Event]:
        if evidence.reply is not None:
            self.exchange = Exchange(intent.text, evidence.reply)
            yield Text(evidence.reply)
            return
        if lead := wording.lead(evidence):
            self.exchange = prompt.now
            yield Text(lead)
        result = None
        if "maths" in intent.flags:
            prompt, result = self._calculated(prompt, intent.at.date())
        # Past its first line, it tends to work the sum out again by itself, and wrongly.
        until = "\n" if result else self._sampling.until
        # In prose, it would make up tags like the prompt's.
        is_prose = "wish" in intent.flags or evidence.purpose == "answer" or bool(evidence.memories)
        sampling = replace(self._sampling, until=until, banned=(*wording.banned(evidence), *["<"] * is_prose))
        yield from _checked(self._reply(prompt, sampling, evidence, intent.at.date()), intent, prompt, evidence)
        if result and not states(self.turn.reply, result):
            yield Text(f"\n\nWorked out exactly: {result}.")
        if self.turn.reply and result is None and intent.chance("maths") > _SURELY_A_SUM:
            yield Text(_UNCHECKED)
        if not self.turn.reply:
            fallback = f"You told me: {wording.quoted(evidence.rows[0])}" if evidence.answer else _NOT_SURE
            self.exchange = Exchange(intent.text, fallback)
            yield Text(fallback)

    def _reply(self, prompt: Prompt, sampling: Sampling, evidence: Evidence, today: date) -> Iterator[Text]:
        opening = "" if prompt.now.reply else evidence.opening
        if opening:
            yield Text(opening)
        yield from self._worded(prompt, sampling, today, opening)
        if not self.turn.reply:  # A small generator may begin with one of the prompt's tags.
            yield from self._worded(prompt, replace(sampling, banned=(*sampling.banned, "<")), today)

    def _worded(self, prompt: Prompt, sampling: Sampling, today: date, written: str = "") -> Iterator[Text]:
        """Where the generator sets up a sum unasked, the user sees its result, and the reply goes on from there."""
        for _ in range(1 + _UNASKED_SUMS):
            pieces = Untagged(self._generated(_continued(prompt, written), sampling))
            for piece in pieces:
                shown = piece if written.strip() else piece.lstrip()
                written += piece
                self.exchange = _continued(prompt, written).now
                if shown:
                    yield Text(shown, generated=True)
            if pieces.tag != CALCULATION:
                return
            expression = self._set_up(_continued(prompt, written), "")
            result = work_out(expression, today) or expression
            written += result
            self.exchange = _continued(prompt, written).now
            yield Text(result)

    def _calculated(self, prompt: Prompt, today: date) -> tuple[Prompt, str | None]:
        """The generator sets the sum up, and code works it out. Returns the prompt to carry on, and the result."""
        said = " ".join(map(_whole, (*prompt.earlier[-3:], prompt.now)))
        restated = _continued(prompt, f"{prompt.now.said[-_RESTATED:]} ")  # Or it sets up one of the examples.
        for start in openings(prompt.now.said):
            expression = with_times_as_said(self._set_up(restated, start), prompt.now.said)
            result = work_out(expression, today)
            is_forced_fit = bool(start) and expression.count("(") > 1  # No plain conversion was wanted.
            if result and is_grounded(expression, said) and not is_forced_fit:
                return _continued(restated, worked_out(expression, result)), result
        return replace(prompt, now=without_calculator(prompt.now)), None

    def _set_up(self, prompt: Prompt, start: str) -> str:
        sampling = Sampling(0, limit=_CALCULATION_TOKENS, until="<")
        written = "".join(self._generated(_continued(prompt, CALCULATION + start), sampling))
        return start + written.partition("=")[0].strip()

    def _generated(self, prompt: Prompt, sampling: Sampling) -> Iterator[str]:
        if self._writing:  # It may have been left at a tag.
            self._writing.stop()
        self._writing = writing = self._writer.write(prompt, sampling)
        if self._stopped:  # Another thread may have stopped it a moment too early to find it.
            writing.stop()
        for piece in writing:
            if writing.layout:
                self.dropped, self.cut = len(writing.layout.dropped), writing.layout.cut
            yield piece
