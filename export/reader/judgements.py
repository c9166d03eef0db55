"""The reader's examples for tallying, forgetting, verifying and heeding, and for revision inside a chat."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from pathlib import Path
from typing import NamedTuple

from edge_assistant.export.marked import Record, fields, plain, read_blocks, share, spans
from edge_assistant.export.public_data import PublicData, read_rows
from edge_assistant.export.reader import corpus
from edge_assistant.export.reader.corpus import typed
from edge_assistant.export.reader.corruptions import corrupted
from edge_assistant.export.reader.hazards import Hazards
from edge_assistant.export.reader.pairs import Pair
from edge_assistant.export.router.corpus import messages
from edge_assistant.export.summarizer.conversations import Turn, conversations
from edge_assistant.export.summarizer.corpus import own_examples
from edge_assistant.inference.phrasing import evidence
from edge_assistant.inference.words import sentences
from edge_assistant.memory.revision import statement, values
from edge_assistant.memory.updates import with_new_value
from edge_assistant.text import content_words

_DATA = Path(__file__).parent / "data"
_AMOUNTS = {"total", "most", "least", "average"}
_PRETENDED = ("hypothetical", "role_play", "pasted_text")
_CLAUSE = re.compile(r"\b(?:I|I'm|My|my) [^.,!?\n\"]{8,60}")
_ENDINGS = (" on Friday 15 May 2026.", " in March 2024.", " on Monday 2 November 2026.")
_DETAIL = re.compile(r",? (?:in|at|on|with|since|for|from|every|and|last|now)\b")
_FULLER, _FULLER_ROUNDS = 2500, 12
_VERIFIED = 800  # True facts in an epoch, from the chats, and half as many from single messages. Most get a false twin.


class Block(NamedTuple):
    heads: list[str]  # Questions, targets or requests, for all of which the rows hold.
    rows: list[tuple[str, str]]  # A sign and a text.


def blocks(folder: str, *, set_aside: bool) -> list[Block]:
    return [
        Block(
            [line[2:] for line in lines if line[0] in "?="],
            [(line[0], fields(line[2:])[0]) for line in lines if line[0] in "+~-"],
        )
        for lines in share(read_blocks(*_DATA.glob(f"{folder}/*.txt")), set_aside=set_aside)
    ]


class Strangers:
    """Draws blocks on other topics. Their rows, as misses, keep a row's own look from deciding its score."""

    def __init__(self, blocks: Sequence[Block], rng: random.Random) -> None:
        self.blocks, self.rng = blocks, rng
        counts = Counter(word for block in blocks for word in content_words(" ".join(block.heads)))
        self.common = {word for word, count in counts.items() if count > max(3, len(blocks) / 30)}

    def _topic(self, *texts: str) -> set[str]:
        return content_words(" ".join(texts)) - self.common

    def head(self, block: Block, row: str, kind: str = "") -> str:
        """Another block's head, of this kind if there is one, which shares no topic word with the block or the row."""
        topic, drawn = self._topic(*block.heads, row), self.rng.choices(self.blocks, k=12)
        heads = [head for other in drawn if not topic & self._topic(*other.heads) for head in other.heads]
        return next((head for head in heads if head.startswith(kind)), heads[0] if heads else "")


class Judgements:
    def __init__(self, data: PublicData, rng: random.Random, *, set_aside: bool = False) -> None:
        self.rng = rng
        self.tallied, self.forgotten, self.heeded, self.premised = (
            blocks(folder, set_aside=set_aside) for folder in ("rows", "forgetting", "heed", "premises")
        )
        self.chats = share(list(conversations()), set_aside=set_aside)
        self.messages = share([one for one in own_examples() if len(one.message) < 250], set_aside=set_aside)
        self.verdicts = share(_verdicts(data), set_aside=set_aside)
        self.requests = [text for text in corpus.chatter("task", "knowledge_question") if len(text) < 70]
        general = [one for one in messages() if one.ask == "none" and len(one.text) < 120]
        self.carefree = [one.text for one in general if not _touches_health(one.flags)]
        self.hazards = Hazards(self.carefree, rng, set_aside=set_aside)

    def epoch(self) -> Iterator[Pair]:
        verified = (self.supports, self.own_words, self.real_errors, self.amendments)
        heeded = (self.bears, self.hazards.states, self.hazards.involves, self.belies)
        forgotten = (self.reveals, self.fuller_wordings)
        for pairs in (self.tallies, *forgotten, *verified, *heeded, self.revisions):
            yield from pairs()

    def tallies(self) -> Iterator[Pair]:
        rng, strangers = self.rng, Strangers(self.tallied, self.rng)
        for block in self.tallied:
            questions = [fields(head) for head in block.heads]
            kinds = {kind for kind, _ in questions}
            for sign, row in block.rows:
                count = {"+": 2, "~": 4, "-": rng.choice([1, 1, 2])}[sign]
                for kind, question in rng.choices(questions, k=count) if sign == "~" else _some(questions, count, rng):
                    yield _tally(typed(question, rng), kind, kinds, sign, self._padded(row))
                    for _ in range(rng.choice([1, 2, 2]) if sign == "+" else rng.random() < 0.1):
                        if other := strangers.head(block, row, kind):
                            yield Pair(typed(fields(other)[1], rng), plain(self._padded(row)), judged={"counts": 0})
            yield Pair(rng.choice(questions)[1], rng.choice(self.requests), judged={"counts": 0})

    def _padded(self, row: str) -> str:
        """As a row may be stored: inside a longer message, or with its date."""
        draw = self.rng.random()
        if draw < 0.06:
            return " ".join(self.rng.sample([row.rstrip(".") + ".", self.rng.choice(self.requests)], 2))
        return row[:-1] + self.rng.choice(_ENDINGS) if draw < 0.16 and row[0].isupper() and row[-1] == "." else row

    def reveals(self) -> Iterator[Pair]:
        rng, strangers = self.rng, Strangers(self.forgotten, self.rng)
        for block in self.forgotten:
            for sign, sentence in [*block.rows, ("-", rng.choice(self.carefree))]:
                target = rng.choice(block.heads)
                worded = typed(target.rstrip("."), rng) if rng.random() < 0.4 else target
                yield Pair(sentence, worded, judged={"reveals": int(sign == "+")})
                if sign == "+" and rng.random() < 0.7 and (other := strangers.head(block, sentence)):
                    yield Pair(sentence, other, judged={"reveals": 0})
            if rng.random() < 0.4:
                yield Pair(rng.choice(block.heads), rng.choice(block.heads), judged={"reveals": 1})

    def fuller_wordings(self) -> Iterator[Pair]:
        """A fact gives away any shorter one that it begins with. Without these, what looks alike seems a near miss."""
        rng, facts = self.rng, [fact for one in self.messages for fact in one.facts]
        cuts = [(fact, match.start()) for fact in facts for match in _DETAIL.finditer(fact)]
        for fact, end in _some([cut for cut in cuts if len(content_words(cut[0][: cut[1]])) > 1], _FULLER, rng):
            yield Pair(fact, f"{fact[:end]}.", judged={"reveals": 1})
        for block in (block for block in self.forgotten if len(block.rows) == 2):  # These were written for it.
            for sign, sentence in block.rows * _FULLER_ROUNDS:
                yield Pair(sentence, block.heads[0], judged={"reveals": int(sign == "+")})

    def bears(self) -> Iterator[Pair]:
        rng = self.rng
        for block in self.heeded:
            for sign, fact in block.rows:
                for request in _some(block.heads, 3, rng):
                    yield Pair(typed(request, rng), fact, judged={"bears": int(sign == "+")})
                if sign == "+" and rng.random() < 0.7:
                    yield Pair(rng.choice(self.carefree), fact, judged={"bears": 0})
            yield Pair(rng.choice(block.heads), rng.choice(self.carefree), judged={"bears": 0})

    def belies(self) -> Iterator[Pair]:
        """Most news of a change has nothing to do with the request."""
        rng, strangers = self.rng, Strangers(self.premised, self.rng)
        for block in self.premised:
            for (sign, text), request in product(block.rows, block.heads):
                yield Pair(typed(request, rng), text, judged={"belies": int(sign == "+")})
                if sign == "+" and (other := strangers.head(block, text)):
                    yield Pair(typed(other, rng), text, judged={"belies": 0})

    def supports(self) -> Iterator[Pair]:
        rng = self.rng
        in_chats = [
            (_source(turn), fact, [other for one in chat for other in one.facts if other != fact])
            for chat in self.chats
            for turn in chat
            for fact in turn.facts
        ]
        alone = [
            (f"{one.previous or ''}\n{one.message}", fact, [other for other in one.facts if other != fact])
            for one in self.messages
            for fact in one.facts
        ]
        for pool, count in ((in_chats, _VERIFIED), (alone, _VERIFIED // 2)):
            for source, fact, siblings in _some(pool, count, rng):
                yield _verified(source, fact, true=True)
                if rng.random() < 0.85 and (false := corrupted(fact, evidence(source, fact), siblings, rng)):
                    yield _verified(source, false, true=False)
        for one in self.messages:
            clause = _CLAUSE.search(one.message)
            if clause and one.kind in _PRETENDED and not one.facts and rng.random() < 0.25:
                yield _verified(one.message, f"{clause[0][0].upper()}{clause[0][1:].strip()}.", true=False)

    def own_words(self) -> Iterator[Pair]:
        """A short message as its own fact, which it may be if it tells something and needs no earlier turn."""
        for turn in (turn for chat in self.chats for turn in chat):
            if len(sentences(turn.message)) > 1 or not 3 <= len(turn.message.split()) <= 30 or self.rng.random() < 0.6:
                continue
            whole = content_words(" ".join(turn.facts)) <= content_words(turn.message)
            if turn.facts and whole and ("?" in turn.message or turn.retired):
                continue
            yield _verified(_source(turn), turn.message.rstrip(".!") + ".", true=bool(turn.facts) and whole)

    def real_errors(self) -> Iterator[Pair]:
        """The summarizer's own output, with our verdicts."""
        return (_verified(source, fact, true=true) for source, fact, true in self.verdicts)

    def amendments(self) -> Iterator[Pair]:
        """An old fact with a later message's value put in, which is false where the message is about something else."""
        updates = [
            (message, fact, old, is_replaced)
            for message, fact, replaced, holding, _ in corpus.lines("revisions.txt")
            for olds, is_replaced in ((replaced, True), (holding, False))
            for old in filter(None, olds.split(" // "))
        ]
        for earlier, turn in (pair for chat in self.chats for pair in combinations(chat, 2)):
            olds = earlier.facts if len(turn.message) < 120 else ()
            updates += [(turn.message, " ".join(turn.facts), old, old in turn.retired) for old in olds]
        for message, fact, old, is_replaced in updates:
            swapped = with_new_value(message, old)
            if swapped and (not is_replaced or values(fact) <= values(f" {swapped}")):
                yield _verified(f"{old}\n{message}", swapped, true=is_replaced)

    def revisions(self) -> Iterator[Pair]:
        """Each turn against the facts of its chat that are current. A turn with no fact may still withdraw one."""
        rng = self.rng
        for chat in self.chats:
            current: list[str] = []
            for turn in chat:
                for old in current if len(turn.message) < 160 else ():
                    if old in turn.retired:
                        nearest = max(
                            turn.facts, key=lambda new: len(content_words(new) & content_words(old)), default=""
                        )
                        wordings = [statement(nearest, turn.message), nearest] if nearest else [turn.message]
                        yield from (Pair(later, old, relation=0) for later in [*wordings, turn.message])
                    elif old not in turn.facts and rng.random() < (0.8 if turn.retired else 0.2):
                        yield Pair(self._later(rng.choice(turn.facts or [""]), turn), old, relation=2)
                current = [fact for fact in current if fact not in turn.retired] + turn.facts

    def _later(self, fact: str, turn: Turn) -> str:
        """The bare message is read when no good fact was drawn from it."""
        return statement(fact, turn.message) if fact and self.rng.random() < 0.67 else turn.message


def _some(items: Sequence[Record], count: int, rng: random.Random) -> list[Record]:
    return rng.sample(items, min(count, len(items)))


def _touches_health(flags: dict[str, bool]) -> bool:
    return any(flags.get(name, True) for name in ("care", "danger", "follows"))


def _tally(question: str, kind: str, kinds: set[str], sign: str, row: str) -> Pair:
    """A block marks only the spans that its kinds of question need."""
    if sign == "-":
        return Pair(question, plain(row), judged={"counts": 0})
    tagged = {"item": spans(row)} if spans(row) else {}
    if kinds & _AMOUNTS and kind in {*_AMOUNTS, "list"}:
        tagged["amount"] = spans(row, "⟪⟫")
    if "count" in kinds and kind in ("count", "list"):
        tagged["quantity"] = spans(row, "⟨⟩")
    return Pair(question, plain(row), judged={"counts": 1, "subtracts": int(sign == "~")}, tagged=tagged)


def _source(turn: Turn) -> str:
    return "\n".join([*turn.earlier, turn.previous or "", turn.message])


def _verified(source: str, fact: str, *, true: bool) -> Pair:
    return Pair(evidence(source, fact), fact, judged={"supports": int(true)})


def _verdicts(data: PublicData) -> list[tuple[str, str, bool]]:
    said = data.longmemeval()
    rows = [row for path in sorted(_DATA.glob("verdicts/*.jsonl")) for row in read_rows(path)]
    return [(row.get("source") or said[row["id"]][1], row["fact"], row["true"]) for row in rows]
