"""Reads the entries of a JSON export one at a time, within limits."""

import codecs
import re
from collections.abc import Callable, Iterator
from typing import IO, Any

import ijson

from edge_assistant.errors import InputError
from edge_assistant.memory.learning import Progress
from edge_assistant.transfer.report import Report

MAX_FILE = 8 << 30  # Bytes, unpacked
MAX_ENTRY = 48 << 20  # Bytes of one conversation
MAX_VALUES = 1_500_000  # In one conversation: an empty object takes far more memory than bytes.
MAX_DEPTH = 64
_CHUNK = 1 << 17
_LISTS = ("conversations", "results", "memories")
# Half an emoji, as a cut string leaves it. The group holds what must stay: an escaped backslash, or a whole pair.
_SURROGATE = re.compile(rb"(\\\\|\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f][\da-f]{2}", re.IGNORECASE)
_ESCAPE = 6  # Bytes


def items(stream: IO[bytes], report: Report, progress: Progress, total: int, done: int = 0) -> Iterator[Any]:
    """The entries of the top-level list, or of a well-known list in a top-level object, or else that object."""
    meter, builder, count = _Meter(stream, lambda read: progress(done + read, total)), _Builder(), 0
    for event, value in _events(meter):
        for entry in builder.take(event, value):
            meter.used, count = 0, count + 1
            yield entry
    if _is_one_page(builder.wrapper, count):
        report.note("The file is one page of a longer dump. Fetch the other pages, and import each of them too.")


def _is_one_page(wrapper: dict[str, Any], count: int) -> bool:
    totals = (wrapper.get(name) for name in ("count", "total"))
    has_more = any(wrapper.get(name) for name in ("next", "previous", "has_more"))
    return has_more or any(isinstance(total, int) and total > count for total in totals)


def _too_large() -> InputError:
    return InputError(
        f"One entry of the file is too large: the limits are {MAX_ENTRY >> 20} MB and {MAX_VALUES:,} values. "
        "Nothing was changed. Remove that entry, and import the rest."
    )


class _Meter:
    """Counts what the parser reads for one entry, because it would otherwise buffer a string of any length."""

    def __init__(self, stream: IO[bytes], tick: Callable[[int], object]) -> None:
        self._stream, self._tick, self.used = stream, tick, 0

    def chunks(self) -> Iterator[bytes]:
        """None ends inside an escape, or between the halves of a pair."""
        pieces = [self._read().removeprefix(codecs.BOM_UTF8)]
        while piece := self._read():
            if b"\\" not in pieces[-1][-_ESCAPE:]:
                yield b"".join(pieces)
                pieces = []
            pieces.append(piece)
        yield b"".join(pieces)

    def _read(self) -> bytes:
        piece = self._stream.read(_CHUNK)
        self.used += len(piece)
        if self.used > MAX_ENTRY:
            raise _too_large()
        self._tick(self._stream.tell())
        return piece


def _events(meter: _Meter) -> Iterator[tuple[str, Any]]:
    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events)
    for chunk in meter.chunks():
        if mended := _SURROGATE.sub(rb"\1", chunk):  # An empty one would mean the end.
            _parse(parser.send, mended)
        yield from events
        events.clear()
    _parse(parser.close)
    yield from events


def _parse(step: Callable[..., object], *chunk: bytes) -> None:
    """The parser's own messages quote the user's text."""
    try:
        step(*chunk)
    except (ijson.JSONError, UnicodeError) as error:
        raise InputError(
            "The file is not whole, valid JSON in UTF-8. Nothing was changed. Download or export it again."
        ) from error
    except (ValueError, ArithmeticError, SystemError) as error:  # ijson passes on int's refusal as any of these.
        raise InputError("The file holds a number that is too long to be real. Nothing was changed.") from error


class _Builder:
    """Builds values from the parser's events, and hands over each entry without keeping it."""

    def __init__(self) -> None:
        self.wrapper: dict[str, Any] = {}  # The object around the list of entries.
        self._stack: list[Any] = []
        self._entries: list[Any] | None = None
        self._key, self._values = "", 0

    def take(self, event: str, value: Any) -> tuple[Any, ...]:
        """The entry that this event completes, if any."""
        match event:
            case "map_key":
                self._key = value
                return ()
            case "start_map" | "start_array":
                self._open({} if event == "start_map" else [])
                return ()
            case "end_map" | "end_array":
                return self._completed(self._stack.pop())
        self._attach(value)
        return self._completed(value)

    def _open(self, container: dict[str, Any] | list[Any]) -> None:
        is_listed = not self._stack or (len(self._stack) == 1 and self._key in _LISTS)
        self._attach(container)
        if self._entries is None and isinstance(container, list) and is_listed:
            self._entries, self.wrapper = container, self._stack[0] if self._stack else {}
        self._stack.append(container)
        if len(self._stack) > MAX_DEPTH:
            raise InputError(f"The file is nested over {MAX_DEPTH} levels deep, so it is not a real export.")

    def _attach(self, value: Any) -> None:
        self._values += 1
        if self._values > MAX_VALUES:
            raise _too_large()
        if self._stack and isinstance(self._stack[-1], dict):
            self._stack[-1][self._key] = value
        elif self._stack and self._stack[-1] is not self._entries:
            self._stack[-1].append(value)

    def _completed(self, value: Any) -> tuple[Any, ...]:
        is_entry = self._stack[-1] is self._entries if self._stack else self._entries is None
        if not is_entry:
            return ()
        self._values = 0
        return (value,)
