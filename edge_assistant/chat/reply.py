"""Words one reply: what code can say by itself, and the rest through the generator."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import chain
from time import perf_counter

from edge_assistant.chat import bans
from edge_assistant.chat.calculator import as_said, is_grounded, with_present_years, work_out
from edge_assistant.chat.checks import (
    first_sentence,
    with_known_names,
    with_known_numbers,
    with_known_spans,
    without_blanks,
    without_hazards,
)
from edge_assistant.chat.events import Done, Event, Text, Turn, Usage
from edge_assistant.chat.primers import LANGUAGE, SUM, WHOLE_QUESTION, Primer, as_follow_up
from edge_assistant.chat.prompt import Exchange, Prompt, in_language, sum_in, worked_out
from edge_assistant.chat.tags import CALCULATION, Untagged
from edge_assistant.chat.writer import Sampling, Writer, Writing
from edge_assistant.recall import wording
from edge_assistant.recall.evidence import Evidence
from edge_assistant.recall.intent import Intent

_LANGUAGE_READ, _SUM_LINE = 120, 200  # Characters
_SUM_TURNS = 2
_FOLLOWED_TURNS, _FOLLOWED_LINE = 3, 200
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
        texts = with_known_spans(texts, known, wording.uncounted(evidence.rows))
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

    def whole_question(self, text: str, said: Sequence[str]) -> str:
        """A follow-up, as it would be asked without the chat."""
        earlier = [" ".join(one[-_FOLLOWED_LINE:].split()) for one in said[-_FOLLOWED_TURNS:]]
        return self._aside(WHOLE_QUESTION, as_follow_up(earlier, text), {})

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
        if "foreign" in intent.flags:
            prompt = self._in_its_language(prompt)
        result = None
        if "maths" in intent.flags:
            prompt, result = self._calculated(prompt, intent)
        # Past its first line, it tends to work the sum out again by itself, and wrongly.
        until = "\n" if result else self._sampling.until
        sampling = replace(
            self._sampling, until=until, banned=bans.words(intent, evidence), banned_pairs=bans.pairs(intent, evidence)
        )
        yield from _checked(self._reply(prompt, sampling, evidence, intent.at.date()), intent, prompt, evidence)
        if (
            result and sum_in(prompt.now) != result
        ):  # The arithmetic is exact, but the set-up may not be what was meant.
            yield Text(f"\n\nWorked out: `{sum_in(prompt.now)}` = {result}")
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
            expression = self._set_up(_continued(prompt, written))
            result = work_out(expression, today) or expression
            written += result
            self.exchange = _continued(prompt, written).now
            yield Text(result)

    def _in_its_language(self, prompt: Prompt) -> Prompt:
        named = self._aside(LANGUAGE, prompt.now.said[:_LANGUAGE_READ], {})
        language = named.partition(" ")[0].rstrip(".")
        is_other = language.isalpha() and language != "English"
        return replace(prompt, now=in_language(prompt.now, language)) if is_other else prompt

    def _calculated(self, prompt: Prompt, intent: Intent) -> tuple[Prompt, str | None]:
        """The generator sets the sum up, and code works it out. Returns the prompt to carry on, and the result."""
        asked = prompt.now.notes + prompt.now.said
        last = prompt.earlier[-_SUM_TURNS:]
        earlier = {(one.notes + one.said)[-_SUM_LINE:]: sum_in(one) or str(None) for one in last}
        written = self._aside(SUM, asked, earlier).partition("=")[0].strip()
        known, today = " ".join(map(_whole, (*last, prompt.now))), intent.at.date()
        expression = with_present_years(as_said(written, prompt.now.said), known, today)
        result = work_out(expression, today)
        if result and is_grounded(expression, known):
            return _continued(prompt, worked_out(expression, result)), result
        return replace(prompt, now=replace(prompt.now, strength=0.0)), None

    def _set_up(self, prompt: Prompt) -> str:
        sampling = Sampling(0, limit=SUM.limit, until="<")
        return "".join(self._generated(_continued(prompt, CALCULATION), sampling)).partition("=")[0].strip()

    def _aside(self, primer: Primer, text: str, earlier: Mapping[str, str]) -> str:
        return "".join(self._followed(self._writer.aside(primer, text, earlier))).strip()

    def _generated(self, prompt: Prompt, sampling: Sampling) -> Iterator[str]:
        writing = self._followed(self._writer.write(prompt, sampling))
        for piece in writing:
            if writing.layout:
                self.dropped, self.cut = len(writing.layout.dropped), writing.layout.cut
            yield piece

    def _followed(self, writing: Writing) -> Writing:
        """From now on, this is what `stop` ends."""
        if self._writing:  # It may have been left at a tag.
            self._writing.stop()
        self._writing = writing
        if self._stopped:  # Another thread may have stopped it a moment too early to find it.
            writing.stop()
        return writing
