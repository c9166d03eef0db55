"""What a plan has found so far in each text, and how that becomes the numbered list that the user sees."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from edge_assistant.memory.forgetting import wording
from edge_assistant.memory.forgetting.erasure import Erasure, Item
from edge_assistant.memory.forgetting.judge import Target
from edge_assistant.memory.forgetting.rule import Finding, Rule, settle
from edge_assistant.storage.erasures import Erasures, Text
from edge_assistant.storage.records import Fact, Span, overlap
from edge_assistant.storage.store import Store

_RELATED = 12  # The likeliest are listed.
_PLACES = {"fact": 0, "dropped": 1, "previous": 2, "user": 2, "assistant": 2, "title": 3, "label": 3}
_Found = tuple[Text, Finding]


class Findings:
    def __init__(self, store: Store, rule: Rule) -> None:
        self._store, self._stored, self._rule = store, Erasures(store.db), rule
        self._last_message_id = self._stored.last_message_id()
        self._by_text: defaultdict[Text, list[Finding]] = defaultdict(list)

    def add(self, text: Text, findings: Sequence[Finding]) -> None:
        for finding in findings:
            self._by_text[text].append(finding if text.is_divisible else finding._replace(span=(0, len(text.text))))

    def take_whole(self, texts: Iterable[Text]) -> None:
        for text in texts:
            self.add(text, [Finding((0, len(text.text)), True, 1.0)])

    def spans(self, text: Text) -> list[Span]:
        """Those that go."""
        return [finding.span for finding in self._by_text.get(text, ()) if finding.goes]

    def erased_words(self, text: Text) -> list[str]:
        """A sentence or a clause at a time."""
        kept = list(wording.outside((0, len(text.text)), self.spans(text)))
        spans = [
            part for span in self._rule.sentences(text.text) for part in wording.words_outside(text.text, span, kept)
        ]
        return [text.text[start:end] for start, end in spans]

    def kept(self, text: Text) -> str:
        return wording.cut(text.text, self.spans(text))[0]

    def goes_whole(self, text: Text) -> bool:
        return bool(self.spans(text)) and not self.kept(text)

    def going(self, *kinds: str) -> list[Text]:
        """The texts of these kinds that lose something, the surest first."""
        texts = [text for text in self._by_text if text.kind in kinds and self.spans(text)]
        return sorted(texts, key=lambda text: -max(finding.score for finding in self._by_text[text]))

    def erasure(self) -> Erasure:
        settled = [(text, one) for text, findings in self._by_text.items() for one in settle(text.text, findings)]
        going = [found for found in settled if found[1].goes]
        related = sorted((found for found in settled if not found[1].goes), key=lambda found: -found[1].score)
        listed = going + related[:_RELATED]
        facts = self._store.facts.by_id(text.id for text, _ in listed if text.kind == "fact")
        listed = [(text, finding) for text, finding in listed if text.kind != "fact" or text.id in facts]
        sources = self._sources(facts.values())
        listed += _unlisted(sources, listed)
        listed.sort(key=_place)
        going_ids = {text.id for text in self.going("fact")}
        items = [
            Item(number, text, finding.span, finding.goes, _source_of(finding, sources.get(text, []), going_ids))
            for number, (text, finding) in enumerate(listed, 1)
        ]
        older = {old.id: old for id_ in facts for old in self._store.facts.replaced_by(id_)}
        return Erasure(tuple(items), (), facts | older, self._last_message_id)

    def _sources(self, facts: Iterable[Fact]) -> dict[Text, list[tuple[Span, Fact]]]:
        """In each message, the sentences from which these facts were learned."""
        sources = defaultdict(list)
        for fact in facts:
            for message in self._stored.stating(fact):
                if span := self._rule.source_span(Target(fact.text), message.text):
                    sources[Text.of(message)].append((span, fact))
        return sources


def _unlisted(sources: dict[Text, list[tuple[Span, Fact]]], listed: Sequence[_Found]) -> list[_Found]:
    """The words behind a related fact are listed too, so that adding the fact erases nothing unseen."""
    taken = defaultdict(list)
    for text, finding in listed:
        taken[text].append(finding.span)
    unlisted = []
    for text, learned in sources.items():
        for source, _ in learned:
            spans = wording.words_outside(text.text, source, taken[text])
            taken[text] += spans
            unlisted += [(text, Finding(span, False, 0.0)) for span in spans]
    return unlisted


def _source_of(finding: Finding, learned: Sequence[tuple[Span, Fact]], going_ids: set[int]) -> frozenset[int]:
    """The facts whose fate these words share. The two parts of a run-on sentence each follow their own."""
    ids = (fact.id for span, fact in learned if overlap(span, finding.span))
    return frozenset(id_ for id_ in ids if (id_ in going_ids) == finding.goes)


def _place(found: _Found) -> tuple[object, ...]:
    text, finding = found
    return not finding.goes, _PLACES[text.kind], text.id, text.kind != "previous", finding.span
