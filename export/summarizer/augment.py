"""Varies examples anew in each epoch, so that the student learns to copy a name or number and not to recall it."""

import random
import re
import string
from collections.abc import Iterator, Sequence
from dataclasses import replace

from edge_assistant.export.summarizer.corpus import Example
from edge_assistant.export.summarizer.recasting import Recaster
from edge_assistant.inference.exchange import (
    LEAD_WORDS,
    WINDOW_WORDS,
    Reading,
    readings,
    recap,
    sentence_reading,
    sentences_of,
)
from edge_assistant.inference.words import Word, as_typed, split_words
from edge_assistant.storage.records import HIDDEN
from edge_assistant.text import STOP_WORDS

_NAME = re.compile(r"(?<=[a-z,] )(?!(?:\w+day|Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sep|Oct|Nov|Dec))[A-Z][^\W\dA-Z]{2,}\b")
_ROLE = re.compile(
    r"\b[Mm]y (son|daughter|wife|husband|partner|sister|brother|friend|neighbour|colleague|cousin|niece|nephew|dog|cat)"
    r" (?=[A-Z])"
)
_LEANING = re.compile(r"^\W*(?:\w+\W+)?(?:s?he|they|it|his|her|their)s?\b", re.IGNORECASE)
_PLAIN = {"plain", "several", "other_person", "inside_request", "exact_value", "change", "plan_or_event", "negation"}
_FRAMES = (
    "Proofread this:", "Translate this into French:", "Summarise this post from a forum:", "Is this paragraph clear?",
    "A stranger sent me this, what do they want?", "Fix the grammar in my student's essay.", "Continue this story:",
    "what tone is this written in", "Here is a customer review. Classify it.", "Shorten this monologue from a play:",
)  # fmt: skip


class Augmenter:
    def __init__(self, examples: Sequence[Example], prose: Sequence[str], rng: random.Random) -> None:
        self.examples, self.prose, self.rng = examples, prose, rng
        self.names = sorted({name for example in examples for name in _NAME.findall(" ".join(example.facts))})
        alone = [example for example in examples if not (example.previous or example.earlier)]
        alone = [example for example in alone if len(example.message) < 200]
        self.plain = [example for example in alone if example.kind in _PLAIN and example.facts]
        self.chatter = [example for example in alone if example.kind in ("task", "small_talk", "knowledge_question")]
        self.joinable = [*self.plain, *self.chatter, *(e for e in alone if e.kind in ("secret", "preference"))]
        self.replies = [example.previous for example in examples if example.previous and "?" not in example.previous]
        self.recaster = Recaster(alone, self.names, rng)

    def epoch(self, examples: Sequence[Example]) -> Iterator[tuple[Reading, Example]]:
        count = len(examples)
        joined = [self._joined() for _ in range(count // 20)]
        buried = [self._buried() for _ in range(count // 50)]
        crowded = [self._crowded() for _ in range(count // 50)]
        for example in (*examples, *joined, *buried, *crowded, *self.recaster.examples(count // 5)):
            yield from split(self._varied(example), self.rng)
        for _ in range(count // 50):
            yield self._later_window()

    def _varied(self, example: Example) -> Example:
        rng, swaps = self.rng, dict[str, str]()
        said = " ".join(example.facts) or example.message
        if (role := _ROLE.search(example.message)) and not example.earlier and rng.random() < 0.25:
            example = _without_role(example, role[0])
        if rng.random() < 0.5 and example.kind != "foreign":
            swaps |= {name: rng.choice(self.names) for name in _NAME.findall(said) if rng.random() < 0.6}
            swaps |= {n: n[0] + "".join(rng.choices(string.digits, k=len(n) - 1)) for n in re.findall(r"\d{2,}", said)}
        words = [word for word in re.findall(r"\b[a-z]{5,}\b", example.message) if word not in STOP_WORDS]
        if words and rng.random() < 0.12:
            word = rng.choice(words)
            i = rng.randrange(1, len(word) - 1)
            swaps[word] = word[:i] + rng.choice([word[i + 1], word[i + 1] + word[i], word[i] + word[i : i + 2]])
            swaps[word] += word[i + 2 :]

        def swapped(text: str) -> str:
            return re.sub(r"\w+", lambda match: swaps.get(match[0], match[0]), text)

        previous, message = example.previous and swapped(example.previous), swapped(example.message)
        if example.kind == "secret":  # The student reads a message only once its secrets are hidden.
            message = re.sub(
                r"\S*\d[\w!#*-]*", lambda match: match[0] if match[0] in " ".join(example.facts) else HIDDEN, message
            )
        if rng.random() < 0.2:
            message = message.lower()
        facts = [swapped(fact) for fact in example.facts]
        if example.kind not in ("code", "pasted_text") and rng.random() < 0.1:  # As dictated.
            message, *facts = (re.sub(r"(?<=\w)[,.?!;:]+(?=\s|$)", "", text) for text in (message, *facts))
        if rng.random() < 0.25:
            message = message.rstrip(".?!") or message
        if not previous and rng.random() < 0.12:
            previous = rng.choice(rng.choice([self.replies, self.prose]))
        earlier = tuple(map(swapped, example.earlier))
        if earlier and not previous and rng.random() < 0.2:
            previous = rng.choice(self.replies)
        # Nothing may be learned from an unrelated turn. Beside a bare "she", though, no turn is surely unrelated.
        if rng.random() < (0.1 if earlier else 0.3) and not _LEANING.search(message) and example.kind != "list_line":
            unrelated = rng.choice(rng.choice([self.plain, self.joinable]))
            earlier = (recap(unrelated.message, unrelated.facts), *earlier)
        return Example(example.kind, previous, message, facts, earlier)

    def _joined(self) -> Example:
        first, second = self.rng.sample(self.joinable, 2)
        gap = self.rng.choice([" ", " ", " Also, ", "\n", " Oh and ", " btw "])
        message = first.message + "." * first.message[-1].isalnum() + gap + second.message
        return Example("joined", None, message, first.facts + second.facts)

    def _crowded(self) -> Example:
        """One message with news of several people, each of whom must keep their own."""
        parts = [*(self.recaster.introduced() for _ in range(2)), self.rng.choice(self.plain)]
        self.rng.shuffle(parts)
        message = " ".join(
            part.message + "." * part.message[-1].isalnum() for part in [*parts, self.rng.choice(self.chatter)]
        )
        return Example("joined", None, message, [fact for part in parts for fact in part.facts])

    def _buried(self) -> Example:
        example = self.rng.choice(self.plain if self.rng.random() < 0.7 else self.chatter)
        parts = self.rng.sample([self.rng.choice(self.prose)[:300].rpartition(".")[0] + ".", example.message], 2)
        return replace(example, message=self.rng.choice([" ", "\n\n"]).join(parts))

    def _later_window(self) -> tuple[Reading, Example]:
        """A window from the depths of a long message, whose opening may say that all of it is someone else's."""
        rng, example = self.rng, self._buried()
        opening = rng.choice(rng.choice([self.plain, self.chatter])).message
        if rng.random() < 0.25 and not example.message.rstrip().rpartition("\n")[0]:
            opening, example = rng.choice(_FRAMES) + rng.choice(["\n\n", ' "', "\n"]), replace(example, facts=[])
        lead = split_words(f"{opening} {rng.choice(self.prose)}")[:LEAD_WORDS]
        earlier = split_words(rng.choice([rng.choice(self.prose), rng.choice(self.plain).message]))[-LEAD_WORDS:]
        return Reading(lead, earlier, [], split_words(example.message)[: WINDOW_WORDS + 20]), example


def _without_role(example: Example, role: str) -> Example:
    """As it is said once the person is known: "Ines has moved", not "my sister Ines has moved"."""
    message, *facts = (re.sub(role + "(?=(?-i:[A-Z]))", "", t, flags=re.I) for t in (example.message, *example.facts))
    return example if role.split()[1] in " ".join(facts) else replace(example, message=message, facts=facts)


def split(example: Example, rng: random.Random) -> Iterator[tuple[Reading, Example]]:
    """Each window of the message with its facts; or, as the summarizer goes on to read it, each sentence."""
    windows = list(readings(example.previous, example.message, example.earlier))
    for window, facts in zip(windows, _shared_out(example.facts, [w.words for w in windows]), strict=True):
        parts = sentences_of(window)
        if not parts or rng.random() < (0.3 if facts else 0.7):
            yield window, replace(example, facts=facts)
            continue
        recaps: list[str] = []
        for sentence, stated in zip(parts, _shared_out(facts, parts), strict=True):
            if stated or rng.random() < 0.5:
                yield sentence_reading(window, recaps, sentence), replace(example, facts=stated)
            recaps.append(recap(as_typed(sentence), stated))


def _shared_out(facts: Sequence[str], parts: Sequence[Sequence[Word]]) -> list[list[str]]:
    """Each part's facts. A fact goes to the part that holds most of it, or to a later one that first completes it."""
    keys = [{word.key for word in part if word.key[0].isalnum()} - STOP_WORDS for part in parts]
    shares: list[list[str]] = [[] for _ in parts]
    for fact in facts:
        wanted = {word.key for word in split_words(fact)}
        fullest = max(range(len(parts)), key=lambda i: len(keys[i] & wanted))
        adding = [i for i in range(len(parts)) if (keys[i] & wanted).difference(*keys[:i])]
        shares[max([fullest, *adding])].append(fact)
    return shares
