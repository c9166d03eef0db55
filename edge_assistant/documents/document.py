"""A document as passages that the small models can read whole, each with its page or heading."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from edge_assistant.errors import InputError
from edge_assistant.inference.words import split_words, windows
from edge_assistant.text import whole_characters

MAX_CHARACTERS = 2_000_000
_PASSAGE_WORDS, _PASSAGE_CHARACTERS = 100, 900
_SHORT = 250  # Characters. Paragraphs are joined until they are longer.
_HEADING = 80  # Characters


class Passage(NamedTuple):
    text: str
    page: int | None = None
    heading: str = ""

    @property
    def place(self) -> str:
        """Empty in a text that has neither pages nor headings."""
        if self.page:
            return f"page {self.page}"
        return f"under “{self.heading}”" if self.heading else ""

    @property
    def headed(self) -> str:
        return f"{self.heading}: {self.text}" if self.heading else self.text


@dataclass(frozen=True)
class Document:
    name: str
    passages: Sequence[Passage]
    caveat: str = ""  # What could not be read.

    @classmethod
    def of(cls, name: str, paragraphs: Iterable[Passage]) -> Self:
        """Takes paragraphs of any length. It stops reading them at the limit."""
        kept, size = [], 0
        for paragraph in paragraphs:
            size += len(paragraph.text)
            if size > MAX_CHARACTERS:
                raise too_long(name)
            kept.append(paragraph)
        passages: list[Passage] = []
        for passage in (passage for paragraph in kept for passage in _split(paragraph)):
            if passages and len(passages[-1].text) < _SHORT and passages[-1].place == passage.place:
                passages[-1] = passage._replace(text=f"{passages[-1].text}\n{passage.text}")
            else:
                passages.append(passage)
        return cls(name, passages)

    @property
    def extent(self) -> str:
        words, pages = sum(len(passage.text.split()) for passage in self.passages), self.passages[-1].page
        return f"{pages:,} page{'s' * (pages > 1)}" if pages else f"{words:,} word{'s' * (words > 1)}"


def too_long(name: str) -> InputError:
    return InputError(f"{name} has more text than the limit of {MAX_CHARACTERS:,} characters. Split it.")


def _split(paragraph: Passage) -> list[Passage]:
    text = whole_characters(paragraph.text)
    heading = " ".join(whole_characters(paragraph.heading).split())[:_HEADING]
    runs = [text[words[0].start : words[-1].end].strip() for words in windows(split_words(text), _PASSAGE_WORDS)]
    # A script without spaces has few words, however long it runs.
    parts = [
        run[start : start + _PASSAGE_CHARACTERS] for run in runs for start in range(0, len(run), _PASSAGE_CHARACTERS)
    ]
    return [Passage(part, paragraph.page, heading) for part in parts if part.strip()]
