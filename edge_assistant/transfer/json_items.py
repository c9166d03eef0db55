"""Reads the entries of a JSON export one at a time, from a file or from the zip that it came in, within limits."""

import codecs
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any

import ijson

from edge_assistant.errors import InputError
from edge_assistant.memory.learning import Progress

MAX_FILE = 8 << 30  # Bytes, unpacked
MAX_ENTRY = 48 << 20  # Bytes of one conversation
MAX_VALUES = 1_500_000  # In one conversation: an empty object takes far more memory than bytes.
MAX_DEPTH = 64
_MAX_RATIO = 500  # Real exports shrink about tenfold, and deflate's limit is about a thousandfold.
_LISTS = ("conversations", "results", "memories")
_MEMBER = re.compile(r"(.*[/\\])?conversations(-\d+)?\.json", re.IGNORECASE)


def from_file(file: IO[bytes], size: int, progress: Progress) -> Iterator[Any]:
    return _items(file, progress, 0, size)


def from_zip(file: IO[bytes], size: int, progress: Progress) -> Iterator[Any]:
    """Nothing is unpacked to the disk, and only the conversations are read."""
    try:
        with zipfile.ZipFile(file) as archive:
            members = sorted((m for m in archive.infolist() if _MEMBER.fullmatch(m.filename)), key=lambda m: m.filename)
            total, done = _checked_size(members, size), 0
            for member in members:
                with archive.open(member) as stream:
                    yield from _items(stream, progress, done, total)
                done += member.file_size
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise InputError("The zip is cut off or damaged. Nothing was changed. Download it again.") from error


def _checked_size(members: list[zipfile.ZipInfo], size: int) -> int:
    if not members:
        raise InputError("The zip holds no conversations.json. Give the zip that ChatGPT or Claude sent you.")
    # zipfile unpacks the other methods without any bound.
    if any(m.flag_bits & 1 or m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
        raise InputError("The zip has a password or unusual compression. Unpack it, and import conversations.json.")
    total, packed = sum(m.file_size for m in members), min(size, sum(m.compress_size for m in members))
    if total > min(MAX_FILE, max(MAX_ENTRY, _MAX_RATIO * packed)):
        raise InputError(f"The zip would unpack to {total >> 20:,} MB, too much for a real export. It was not read.")
    return total


def _too_large() -> InputError:
    return InputError(
        f"One entry of the file is too large: the limits are {MAX_ENTRY >> 20} MB and {MAX_VALUES:,} values. "
        "Nothing was changed. Remove that entry, and import the rest."
    )


class _Meter:
    """Counts what the parser reads for one entry, because it would otherwise buffer a string of any length."""

    def __init__(self, stream: IO[bytes], tick: Callable[[int], object]) -> None:
        self._stream, self._tick, self.used = stream, tick, 0

    def read(self, size: int) -> bytes:
        is_first = self._stream.tell() == 0
        chunk = self._stream.read(size)
        self.used += len(chunk)
        if self.used > MAX_ENTRY:
            raise _too_large()
        self._tick(self._stream.tell())
        return chunk.removeprefix(codecs.BOM_UTF8) if is_first else chunk


def _events(meter: _Meter) -> Iterator[tuple[str, Any]]:
    try:
        yield from ijson.basic_parse(meter, buf_size=1 << 19)
    except InputError:
        raise
    except (ijson.JSONError, ValueError, ArithmeticError) as error:  # Their messages quote the user's text.
        raise InputError(
            "The file is not whole, valid JSON in UTF-8. Nothing was changed. Download or export it again."
        ) from error


def _items(stream: IO[bytes], progress: Progress, done: int, total: int) -> Iterator[Any]:
    """The entries of the top-level list, or of a well-known list in a top-level object, or else that object."""
    meter = _Meter(stream, lambda read: progress(done + read, total))
    stack: list[Any] = []
    listed, key, values = None, None, 0
    for event, value in _events(meter):
        if event == "map_key":
            key = value
            continue
        if event in ("end_map", "end_array"):
            value = stack.pop()
        else:
            if (values := values + 1) > MAX_VALUES:
                raise _too_large()
            if opens := event in ("start_map", "start_array"):
                value = {} if event == "start_map" else []
                if listed is None and event == "start_array" and (not stack or (len(stack) == 1 and key in _LISTS)):
                    listed = value
            if stack and type(parent := stack[-1]) is dict:
                parent[key] = value
            elif stack and parent is not listed:
                parent.append(value)
            if opens:
                stack.append(value)
                if len(stack) > MAX_DEPTH:
                    raise InputError(f"The file is nested over {MAX_DEPTH} levels deep, so it is not a real export.")
                continue
        if stack[-1] is listed if stack else listed is None:
            meter.used = values = 0
            yield value
