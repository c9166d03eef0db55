"""Filters on the generator's words as they stream. Each holds text back only while it may yet have to be withheld."""

import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal

from edge_assistant.chat.events import Text
from edge_assistant.memory.amounts import amounts
from edge_assistant.memory.date_phrases import DAYS, MONTHS

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_OPEN_NUMBER = re.compile(r"\d[.,]?$")
_OPEN_SPAN = re.compile(r"\d[.,]?(?:[ -][a-z]*)?$")
_SMALL = 12  # Up to here, a number may be a count of rows, a month or an hour.
_NAME = re.compile(r"(?<=[a-z,]) ([A-Z]\w+)")
_ADDED_WORD = re.compile(r"( [A-Z]\w{4,}) ([A-Z]\w+)")  # A shorter first word may be a title.
_OPEN_NAME = re.compile(r" [A-Z]\w*$")
_STEM = 4  # Letters, so that "Portugal" allows "Portuguese".
_OPEN_SENTENCE = re.compile(r"(?<![a-z]{3}[.!?])(?<!\n)\Z")
_BLANK = re.compile(r"^\[Your [^\]\n]*\][,.]? *$\n?", re.MULTILINE)
_OPEN_BLANK = re.compile(r"(?:^|\n)\[[^\n]{0,40}$")


def with_known_numbers(texts: Iterable[Text], known: str, instead: str) -> Iterator[Text]:
    """The reply up to a number that is neither in `known` nor worked out by code, and from there `instead`."""
    allowed = _numbers(known) | {f"{amount.value.normalize():f}" for amount in amounts(known)}
    allowed |= {str(number) for number in range(_SMALL + 1)}
    for text in _joined_while(_OPEN_NUMBER, texts):
        if not text.generated:
            allowed |= _numbers(text.text)
        if not _numbers(text.text) <= allowed:
            yield Text(instead)
            return
        yield text


def with_known_spans(texts: Iterable[Text], known: str, instead: str) -> Iterator[Text]:
    """The reply up to a count of days, weeks or months that nobody gave. The generator cannot count between dates."""
    allowed = _spans(known)
    return _up_to(lambda part: not _spans(part) <= allowed, _joined_while(_OPEN_SPAN, texts), instead)


def _spans(text: str) -> set[tuple[Decimal, str]]:
    return {(one.value, one.unit) for one in amounts(text) if one.unit in ("days", "weeks", "months")}


def with_known_names(texts: Iterable[Text], known: str, instead: str) -> Iterator[Text]:
    """The reply up to a name that no word in `known` begins like, and from there `instead`.

    A word that is only added to a known name, such as "Hospital", is left out, and the reply goes on.
    """
    words, last = {*re.findall(r"\w+", known.casefold()), *DAYS, *MONTHS}, ""

    def is_known(name: str) -> bool:
        return any(word.startswith(name[:_STEM].casefold()) for word in words)

    for text in _joined_while(_OPEN_NAME, texts):
        if text.generated:
            text = Text(_ADDED_WORD.sub(lambda run: run[0] if is_known(run[2]) else run[1], text.text), generated=True)
            if not all(map(is_known, _NAME.findall(last + text.text))):
                yield Text(instead)
                return
        last = text.text[-1:]
        yield text


def without_hazards(texts: Iterable[Text], forbids: Callable[[str], bool], then: str) -> Iterator[Text]:
    """The reply up to a sentence that `forbids` objects to, and from there `then`.

    Even after a warning, a small generator talks its way back to the very thing, in a smaller dose or at another hour.
    """
    return _up_to(lambda part: bool(part.strip()) and forbids(part.strip()), _joined_while(_OPEN_SENTENCE, texts), then)


def first_sentence(texts: Iterator[Text]) -> Iterator[Text]:
    """Takes no more than that from `texts`."""
    written = ""
    for text in texts:
        yield text
        written += text.text
        if not _OPEN_SENTENCE.search(written):
            return


def without_blanks(texts: Iterable[Text]) -> Iterator[Text]:
    """Leaves out a line that is only a blank to fill in, such as "[Your Name]"."""
    for text in _joined_while(_OPEN_BLANK, texts):
        if kept := _BLANK.sub("", text.text):
            yield Text(kept, text.generated)


def _numbers(text: str) -> set[str]:
    return {number.replace(",", "").removesuffix(".00").lstrip("0") or "0" for number in _NUMBER.findall(text)}


def _up_to(is_wrong: Callable[[str], bool], texts: Iterable[Text], instead: str) -> Iterator[Text]:
    for text in texts:
        if text.generated and is_wrong(text.text):
            yield Text(instead)
            return
        yield text


def _joined_while(is_open: re.Pattern[str], texts: Iterable[Text]) -> Iterator[Text]:
    held = ""
    for text in texts:
        if text.generated and is_open.search(held + text.text):
            held += text.text
        elif text.generated:
            yield Text(held + text.text, generated=True)
            held = ""
        else:
            yield from [Text(held, generated=True), text] if held else [text]
            held = ""
    if held:
        yield Text(held, generated=True)
