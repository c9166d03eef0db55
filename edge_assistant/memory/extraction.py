"""What one message says: the summarizer's facts, each checked against the words that it came from."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from edge_assistant.inference.phrasing import MAX_FACT_WORDS, evidence
from edge_assistant.inference.words import sentences
from edge_assistant.memory.dates import as_meant, periods
from edge_assistant.memory.specialists import Specialists
from edge_assistant.storage.records import CUT, HIDDEN, Message, Period
from edge_assistant.text import content_words

_FOREIGN, _CORRECTION, _NEWS = 0.5, 0.3, 0.5
_SUPPORTED = 0.0
_CONFIDENT = 0.3
_STANDS_ALONE = 0.9  # What the user's own sentence needs in order to stand in for a doubtful fact.
_LINE_WORDS = 20  # A longer line of a list stays as it was written.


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
    summary = models.summarizer.summarize(exchange.text, exchange.previous, exchange.recaps)
    flags = models.router.route(exchange.text, exchange.said[-1] if exchange.earlier else None).flags
    if flags["foreign"] > _FOREIGN:
        return Extraction()
    drafts = {fact: sure for fact, sure in summary.confidence.items() if not _holds_a_mark(fact, exchange.whole)}
    return Extraction(_checked(drafts, exchange, models), flags["correction"] > _CORRECTION, flags["news"] > _NEWS)


def supported(drafts: dict[str, float], source: str, models: Specialists) -> list[str]:
    """Those of the summarizer's facts, given with its confidence in each, that the source bears out."""
    likely = [fact for fact, confidence in drafts.items() if confidence >= _CONFIDENT]
    scores = models.reader.supports([(evidence(source, fact), fact) for fact in likely])
    return [fact for fact, score in zip(likely, scores, strict=True) if score >= _SUPPORTED]


def first_person(line: str, models: Specialists) -> str:
    """A list's line about the user in the third person, as they would say it. Any other line stays as it is."""
    words = line.split()
    if len(words) > _LINE_WORDS or {"i", "i'm", "i've", "my", "we", "our"} & set(line.lower().split()):
        return line
    facts = models.summarizer.summarize(line).facts
    if len(facts) != 1 or facts[0].split()[0] not in ("I", "My"):
        return line
    # Only the subject and the verbs' endings may have changed.
    stems = {word[:3] for word in content_words(facts[0])}
    lost = {word for word in content_words(line) if word[:3] not in stems} - {"user", "doesn", "hasn", "isn", "goes"}
    return line if lost or not supported({facts[0]: 1.0}, line, models) else facts[0]


def _holds_a_mark(fact: str, source: str) -> bool:
    """Whether it copies what stands in place of hidden or forgotten words."""
    return any(mark in source and mark.strip("[]") in fact.lower() for mark in (HIDDEN, CUT))


def _checked(drafts: dict[str, float], exchange: Exchange, models: Specialists) -> list[str]:
    """A doubtful fact gives way to the user's own sentence if that stands alone, and otherwise to nothing."""
    sure = supported(drafts, exchange.whole, models)
    checked = [fact if fact in sure else _own_sentence(fact, sure, exchange, models) for fact in drafts]
    return list(dict.fromkeys(filter(None, checked)))


def _own_sentence(draft: str, sure: Sequence[str], exchange: Exchange, models: Specialists) -> str | None:
    parts = sentences(exchange.text)

    def source_of(fact: str) -> str:
        return max(parts, key=lambda part: len(content_words(part) & content_words(fact)))

    sentence = source_of(draft)
    is_covered = sentence in map(source_of, sure)
    is_statement = not sentence.endswith("?") and 2 < len(sentence.split()) <= MAX_FACT_WORDS
    if is_covered or not is_statement or _holds_a_mark(sentence, sentence):
        return None
    fact = " ".join(sentence.rstrip(".! ").split()) + "."
    [score] = models.reader.supports([(evidence(exchange.whole, fact), fact)])
    return fact if score >= _STANDS_ALONE else None
