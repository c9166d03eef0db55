"""The one rule, for forgetting here and for a merge: which words of a text give a fact or a topic away.

The reader judges each sentence. A sentence needs less of its confidence where the store knows of a tie, such as a
reply that was given the fact, and more where the two share no word.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from edge_assistant.memory.forgetting import wording
from edge_assistant.memory.forgetting.judge import Judge, Target
from edge_assistant.memory.specialists import Specialists
from edge_assistant.storage.entries import Entries
from edge_assistant.storage.records import CUT, Span

# The score from which a sentence goes, by what else speaks for it, and from which it is worth showing.
_TIED, _SHARING_A_WORD, _UNCONNECTED, DOUBT = 0.1, 0.2, 0.6, 0.03
_ASKING = 0.97  # What a question needs, even with a word in common.
READ_WHOLE = 3000  # Characters at a text's start in which even sentences that share no word are judged.
_JUDGED_FREELY = 2000  # Pairs, after which `cut` judges only sentences that share a word or have a tie.
_CLAUSE_KEYS = 2  # With fewer, such as "as you know", a clause says nothing worth keeping.


@dataclass(frozen=True)
class Tie:
    """What the store knows of a text and the target."""

    is_source: bool = False  # The fact was learned from it.
    is_echo: bool = False  # It was written with the target in view, so a value in it came from there,
    supplied: frozenset[str] = frozenset()  # unless it is one of these keys, which were in view anyway.


class Finding(NamedTuple):
    span: Span
    goes: bool  # Otherwise it is related, and stays.
    score: float


class Cut(NamedTuple):
    going: list[str]
    doubtful: list[str]  # These are kept.
    text: str  # Empty if nothing is left.
    hidden: tuple[Span, ...] | None


class Rule:
    def __init__(self, models: Specialists | None, facts: Sequence[str] = (), passages: Entries | None = None) -> None:
        """`facts` are those that `cut` looks for. Without models, only ties and the very words count."""
        self._judge = Judge(models, passages)
        self._targets = {fact: Target(fact) for fact in facts}
        self.sentences = lru_cache(maxsize=256)(_keys_by_sentence)

    def cut(
        self, text: str, *, stated: Sequence[str] = (), given: Sequence[str] = (), hidden: Sequence[Span] | None = None
    ) -> Cut:
        """The text without the facts. Those `stated` were learned from it, and those `given` were in its prompt."""
        keys, findings = wording.keys(text), list[Finding]()
        for fact, target in self._targets.items():
            tie = Tie(fact in stated, fact in given) if fact in stated or fact in given else None
            is_read_whole = tie is not None or self._judge.pairs_read < _JUDGED_FREELY
            if is_read_whole or keys & target.keys:
                findings += self.read(target, text, tie, near=text[:READ_WHOLE] if is_read_whole else "")
        settled = settle(text, findings)
        going = [finding.span for finding in settled if finding.goes]
        doubtful = [finding.span for finding in settled if not finding.goes and finding.score >= DOUBT]
        return Cut(_parts(text, going), _parts(text, doubtful), *wording.cut(text, going, hidden))

    def read(self, target: Target, text: str, tie: Tie | None = None, *, near: str = "") -> list[Finding]:
        """The sentences or clauses that go, and the related ones.

        A sentence is judged if it shares a word with the target, or lies in `near`, which search found by meaning.
        """
        source = self.source_span(target, text) if tie and tie.is_source else None
        shared = {span: keys & target.keys for span, keys in self.sentences(text).items()}
        judged = [span for span in shared if shared[span] or span == source or text[span[0] : span[1]] in near]
        findings: list[Finding] = []
        for span, score in zip(judged, self._judge.scores(target, _parts(text, judged)), strict=True):
            values = shared[span] & target.values
            is_known = span == source or bool(tie and tie.is_echo and values - tie.supplied)
            # The reader takes too many questions in other words for hints. They belong to a topic, and state no fact.
            is_question = target.kind != "topic" and text[span[1] - 1] == "?"
            only_asks = is_question and not (shared[span] and score >= _ASKING)
            if is_known or (score >= _threshold(tie, shares_a_word=bool(shared[span])) and not only_asks):
                findings += self._narrowed(target, text, span, max(score, DOUBT))
            elif values or score >= DOUBT:
                findings.append(Finding(span, False, score))
        return findings

    def _narrowed(self, target: Target, text: str, sentence: Span, score: float) -> list[Finding]:
        """A run-on sentence keeps its first and last clauses, as far as they say something else."""
        core = self._core(target, text, sentence)
        ends = wording.words_outside(text, sentence, [core])
        kept = [end for end in ends if len(wording.keys(text[end[0] : end[1]])) >= _CLAUSE_KEYS]
        if not kept or self._judge.scores(target, [" ".join(_parts(text, kept))])[0] >= _TIED:
            return [Finding(sentence, True, score)]
        going = [Finding(span, True, score) for span in wording.words_outside(text, sentence, kept)]
        return going + [Finding(span, False, DOUBT) for span in kept]

    def _core(self, target: Target, text: str, sentence: Span) -> Span:
        """From the first clause that may bear on the target to the last."""
        clauses = wording.clause_spans(text, sentence)
        if not self._judge.knows_meaning or len(clauses) == 1:
            return sentence
        parts = _parts(text, clauses)
        judged = zip(clauses, parts, self._judge.scores(target, parts), strict=True)
        telling = [span for span, part, score in judged if score >= _TIED or wording.keys(part) & target.keys]
        return (telling[0][0], telling[-1][1]) if telling else sentence

    def source_span(self, fact: Target, text: str) -> Span | None:
        """The sentence of its message from which a fact copies its words.

        Of "My uncle Faisal came. He sold the boat." that is the second: a fact ends with its news, and what it takes
        from earlier sentences only says whom that is about.
        """
        shared = {span: keys & fact.keys for span, keys in self.sentences(text).items()}
        if not any(shared.values()):  # A bare answer, such as "yes".
            return next(iter(shared)) if len(shared) == 1 and CUT not in text else None
        best = max(shared, key=lambda span: (len(shared[span]), len(shared[span] & fact.values)))
        missing = fact.values - shared[best]
        return next((span for span in shared if span > best and shared[span] & missing), best)


def _threshold(tie: Tie | None, *, shares_a_word: bool) -> float:
    """A source's other sentences are as likely to be about something else as any message's."""
    is_tied = tie is not None and not tie.is_source
    if shares_a_word:
        return _TIED if is_tied else _SHARING_A_WORD
    return _SHARING_A_WORD if is_tied else _UNCONNECTED


def _keys_by_sentence(text: str) -> dict[Span, set[str]]:
    return {(start, end): wording.keys(text[start:end]) for start, end in wording.sentence_spans(text)}


def settle(text: str, findings: Sequence[Finding]) -> list[Finding]:
    """Findings that do not overlap, in order. Words go if any finding says so."""
    settled: list[Finding] = []
    for finding in sorted(findings, key=lambda one: (not one.goes, one.span[0] - one.span[1], -one.score)):
        spans = wording.words_outside(text, finding.span, [other.span for other in settled])
        settled += [finding._replace(span=span) for span in spans]
    return sorted(settled)


def _parts(text: str, spans: Sequence[Span]) -> list[str]:
    return [text[start:end] for start, end in spans]
