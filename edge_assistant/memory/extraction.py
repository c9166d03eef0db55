"""What one message says: the summarizer's facts, each checked against the words that it came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from edge_assistant.inference.phrasing import MAX_FACT_WORDS, as_sentence, evidence, joins
from edge_assistant.inference.words import sentences, split_words
from edge_assistant.memory.dates import as_meant, periods
from edge_assistant.memory.specialists import Specialists
from edge_assistant.storage.records import CUT, HIDDEN, Message, Period
from edge_assistant.text import content_words

if TYPE_CHECKING:
    from edge_assistant.inference.summarizer import Summary

_FOREIGN, _CORRECTION, _NEWS, _REQUEST = 0.9, 0.3, 0.5, 0.5
_LONG_WORDS, _INSISTED_WORDS = 40, 22
_TELLS_NOTHING, _SURELY_TELLS = 0.1, 0.7  # The router's chance that a message is news, a wish or a correction.
_AGAINST_ROUTER = 0.6  # The confidence that a fact needs where the router finds nothing told.
_STANDS_ALONE = 0.9  # What the user's own sentence needs in order to stand in for a doubtful fact.
_SURE_ALONE = 0.9
_SURE_OF_WHO = 0.8
_CLAIMS, _NEVER_SAID = 0.5, 0.05  # The reader's chance that a text gives the user's name or job.
_SUBJECT_WORDS = 3
_LINE_WORDS = 20  # A longer line of a list stays as it was written.


class Bar(NamedTuple):
    """What a fact needs in order to be kept."""

    confidence: float  # The summarizer's.
    support: float  # The reader's.


# For a fact with no joins, with one, and with more. A long message offers more wrong words to join.
_SHORT = (Bar(0.1, 0.2), Bar(0.1, 0.5), Bar(0.2, 0.5))
_LONG = (Bar(0.3, 0.85), Bar(0.5, 0.85), Bar(0.7, 0.85))
_PROVED = Bar(0.3, 0.97)  # This is enough anywhere.
_UNBROKEN = Bar(0.75, 0.4)  # So is this, for an unbroken run of the user's words.
_SURE = Bar(0.6, 0.03)  # In a short message, a wording this sure is lost only to a plain no.
_VERBATIM = Bar(0.97, 0.0)  # And one this sure is never lost, if it is such a run.


@dataclass(frozen=True)
class Exchange:
    """A user's message and what came before it, with their secrets hidden."""

    message: Message
    earlier: Sequence[Message] = ()  # The user's, oldest first.
    previous: str | None = None  # The assistant's last reply.
    recaps: Sequence[str] = ()  # Of the earlier messages, with the facts that were learned from them.

    @property
    def text(self) -> str:
        return self.message.without_secrets

    @property
    def said(self) -> list[str]:
        return [turn.without_secrets for turn in self.earlier]

    @property
    def whole(self) -> str:
        return "\n".join(filter(None, [*self.said, self.previous, self.text]))

    def dates(self, fact: str) -> list[Period]:
        """The fact's dates. A phrase that it took from an earlier turn means what it meant then."""
        at = self.message.said_at
        own = periods(fact, at)
        if not own:
            return []
        earlier = [period for turn in self.earlier for period in periods(turn.without_secrets, turn.said_at)]
        borrowed = [period for period in earlier if period.phrase not in self.text]
        # "The 17th" needs the month that another sentence named.
        days = [period for period in periods(self.text, at) if period.phrase[-2:] in ("st", "nd", "rd", "th")]
        return as_meant(own, [*borrowed, *days])


@dataclass(frozen=True)
class Extraction:
    facts: list[str] = field(default_factory=list)
    corrects: bool = False  # The message corrects or takes back something that was said before.
    is_news: bool = False  # It tells something about the user's life, whether or not a fact came of it.


def extract(exchange: Exchange, models: Specialists) -> Extraction:
    flags = models.router.route(exchange.text, exchange.said[-1] if exchange.earlier else None).flags
    if flags["foreign"] > _FOREIGN:
        return Extraction()
    is_news = flags["news"] > _NEWS
    drafts = _unmarked(models.summarizer.summarize(exchange.text, exchange.previous, exchange.recaps), exchange)
    drafts = {_with_its_own_subject(fact, exchange.text): confidence for fact, confidence in drafts.items()}
    telling = max(flags["news"], flags["wish"], flags["correction"])
    may_answer = "?" in (exchange.previous or "") and flags["write"] < _REQUEST  # The router cannot see that question.
    if telling < _TELLS_NOTHING and not may_answer:
        drafts = {fact: confidence for fact, confidence in drafts.items() if confidence >= _AGAINST_ROUTER}
    bars = _LONG if len(exchange.text.split()) > _LONG_WORDS else _SHORT
    sure = supported(drafts, exchange.whole, models, bars)
    if not sure and _may_insist(exchange.text, telling):  # It was too shy, or the earlier turns misled it.
        alone = _unmarked(models.summarizer.insist(exchange.text, exchange.previous), exchange)
        sure = supported(alone, exchange.whole, models, bars)
        drafts = alone if sure else drafts
    sure = [fact for fact in sure if drafts[fact] > _SURE_OF_WHO or not _says_wrongly_who(fact, exchange, models)]
    if alone := _instead_of_strays(sure, exchange, models):
        drafts, sure = alone, list(alone)
    facts = _with_own_words(list(drafts), sure, exchange, models) if is_news else sure
    corrects = flags["correction"] > _CORRECTION
    if corrects:  # A fact with no word of the correction only repeats the reply that was wrong.
        facts = [fact for fact in facts if content_words(fact) & content_words(exchange.text)]
    return Extraction(facts, corrects, is_news)


def _with_its_own_subject(fact: str, text: str) -> str:
    """The summarizer may put someone from an earlier turn in place of the "we" in "we got married"."""
    words, typed = fact.rstrip(".").split(), [word.key for word in split_words(text)]
    for end in range(1, min(_SUBJECT_WORDS, len(words) - 2) + 1):
        subject, rest = content_words(" ".join(words[:end])), [word.lower() for word in words[end : end + 2]]
        before = {first for first, *after in zip(typed, typed[1:], typed[2:], strict=False) if after == rest}
        if subject and not subject & content_words(text) and before in ({"i"}, {"we"}):
            return f"{before.pop().title()} {' '.join(words[end:])}."
    return fact


def _instead_of_strays(facts: Sequence[str], exchange: Exchange, models: Specialists) -> dict[str, float]:
    """What the message says by itself, where it names one thing in the chat and `facts` pin its number on another."""
    said = {word for word in content_words(exchange.text) if word.isalpha()}
    named = said & content_words(" ".join([*exchange.said, exchange.previous or ""]))
    if not facts or not named or said & content_words(" ".join(facts)):
        return {}
    drafts = _unmarked(models.summarizer.summarize(exchange.text), exchange)
    likely = {fact: sure for fact, sure in drafts.items() if sure > _SURE_ALONE and named & content_words(fact)}
    return {fact: likely[fact] for fact in supported(likely, exchange.text, models)}


def _may_insist(text: str, telling: float) -> bool:
    """In a longer message, writing nothing more often means that it is someone else's text."""
    return telling > _SURELY_TELLS and len(text.split()) <= _INSISTED_WORDS


def _says_wrongly_who(fact: str, exchange: Exchange, models: Specialists) -> bool:
    """When in doubt, the summarizer takes the first word of "dentist on Friday" for the user's job or name."""
    [marks] = models.router.marks([fact])
    if not marks.name and marks.topic != "work":
        return False
    question = "What is my name?" if marks.name else "What is my job?"
    said = " ".join([exchange.previous or "", evidence(exchange.whole, fact)]).strip()
    written, told = models.reader.read(question, [fact, said])
    return (marks.name or written.answers > _CLAIMS) and told.answers < _NEVER_SAID


def supported(drafts: dict[str, float], source: str, models: Specialists, bars: Sequence[Bar] = _SHORT) -> list[str]:
    """Those of the summarizer's facts, given with its confidence in each, that the source bears out."""
    said = {fact: evidence(source, fact) for fact in drafts}
    ways = {fact: _ways_in(confidence, joins(said[fact], fact), bars) for fact, confidence in drafts.items()}
    likely = [fact for fact in drafts if ways[fact]]
    scores = models.reader.supports([(said[fact], fact) for fact in likely])
    return [fact for fact, score in zip(likely, scores, strict=True) if any(score >= bar.support for bar in ways[fact])]


def _ways_in(confidence: float, joined: int, bars: Sequence[Bar]) -> list[Bar]:
    """The bars for which a fact has confidence enough. It must have the support that one of them needs."""
    ways = [bars[min(joined, len(bars) - 1)], _PROVED]
    if not joined:
        ways.append(_UNBROKEN)
    if bars == _SHORT:
        ways += [_SURE] if joined else [_SURE, _VERBATIM]
    return [bar for bar in ways if confidence >= bar.confidence]


def first_person(line: str, models: Specialists) -> str:
    """A list's line about the user in the third person, as they would say it. Any other line stays as it is."""
    facts = models.summarizer.summarize(line).facts if len(line.split()) <= _LINE_WORDS else []
    subject = facts[0].split()[0] if len(facts) == 1 else ""
    if subject not in ("I", "My") or subject.lower() in {word.key for word in split_words(line)}:
        return line
    # Only the subject and the verbs' endings may have changed.
    stems = {word[:3] for word in content_words(facts[0])}
    lost = {word for word in content_words(line) if word[:3] not in stems} - {"user", "doesn", "hasn", "isn", "goes"}
    return line if lost or not supported({facts[0]: 1.0}, line, models) else facts[0]


def _holds_a_mark(fact: str, source: str) -> bool:
    """Whether it copies what stands in place of hidden or forgotten words."""
    return any(mark in source and mark.strip("[]") in fact.lower() for mark in (HIDDEN, CUT))


def _unmarked(summary: "Summary", exchange: Exchange) -> dict[str, float]:
    return {fact: sure for fact, sure in summary.confidence.items() if not _holds_a_mark(fact, exchange.whole)}


def _with_own_words(drafts: Sequence[str], sure: Sequence[str], exchange: Exchange, models: Specialists) -> list[str]:
    """A sentence whose facts are all doubtful, or a short one that would lose a number, stays as said if it can."""
    parts = sentences(exchange.text)
    by_sentence: dict[str, list[str]] = {}
    for fact in drafts:
        source = max(parts, key=lambda part: len(content_words(part) & content_words(fact)))
        by_sentence.setdefault(source, []).append(fact)
    facts: list[str] = []
    for sentence, written in by_sentence.items():
        kept = [fact for fact in written if fact in sure]
        lost = content_words(" ".join(written)) - content_words(" ".join(kept))
        is_wanting = not kept or (any(map(str.isdigit, "".join(lost))) and len(sentence.split()) <= _LINE_WORDS)
        facts += [as_sentence(sentence)] if is_wanting and _stands_alone(sentence, exchange, models) else kept
    return facts


def _stands_alone(sentence: str, exchange: Exchange, models: Specialists) -> bool:
    if sentence.endswith("?") or not 1 < len(sentence.split()) <= MAX_FACT_WORDS or _holds_a_mark(sentence, sentence):
        return False
    fact = " ".join(sentence.rstrip(".! ").split()) + "."
    [score] = models.reader.supports([(evidence(exchange.whole, fact), fact)])
    return score >= _STANDS_ALONE
