"""Reads rows straight from the pages of a SQLite file (sqlite.org/fileformat.html).

SQLite gives up on a whole table, or the whole file, at one bad page. Here a bad page costs only its own rows.
"""

import codecs
import mmap
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

MAGIC = b"SQLite format 3\0"
PAGE = 4096  # Bytes: SQLite's default, which this product never changes. The header may be too damaged to say.
_INDEX_INTERIOR, _TABLE_INTERIOR, _INDEX_LEAF, _TABLE_LEAF = 2, 5, 10, 13
_INTEGER_SIZES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}
_CONSTANTS = {0: None, 8: 0, 9: 1}
_FAULTS = (ValueError, IndexError, struct.error)
_LARGEST = 32 << 20  # Bytes of one row.
DAMAGED = " [damaged]"  # Stands for the lost end of a text.
Value = int | float | str | bytes | None


@dataclass
class Page:
    """What could be read of one page. A row of an index, or of a table without rowids, has None for its rowid."""

    rows: list[tuple[int | None, list[Value]]] = field(default_factory=list)
    children: list[int] = field(default_factory=list)
    is_whole: bool = False


class Pages:
    def __init__(self, data: bytes | mmap.mmap) -> None:
        self._data = data
        self.numbers = range(1, -(-len(data) // PAGE) + 1)

    def version(self) -> int | None:
        """SQLite's `user_version`, if the header is there."""
        return int.from_bytes(self._data[60:64]) if self._data[: len(MAGIC)] == MAGIC else None

    def tree(self, root: int) -> Iterator[tuple[int, Page]]:
        waiting, seen = [root], {root}
        while waiting:
            number = waiting.pop()
            page = self.read(number)
            waiting += set(page.children) - seen
            seen.update(page.children)
            yield number, page

    def read(self, number: int) -> Page:
        data, page, start = self._bytes(number), Page(), 100 if number == 1 else 0
        with suppress(*_FAULTS):
            kind, count, last_child = struct.unpack_from(">B2xH3xI", data, start)
            if kind not in (_INDEX_INTERIOR, _TABLE_INTERIOR, _INDEX_LEAF, _TABLE_LEAF):
                return page
            is_interior = kind in (_INDEX_INTERIOR, _TABLE_INTERIOR)
            offsets = struct.unpack_from(f">{count}H", data, start + (12 if is_interior else 8))
            page.children += [last_child] if is_interior else []
            page.is_whole = sum(self._read_cell(data, offset, kind, page) for offset in offsets) == count
        return page

    def _bytes(self, number: int) -> bytes:
        return self._data[(number - 1) * PAGE : number * PAGE] if number > 0 else b""

    def _read_cell(self, data: bytes, offset: int, kind: int, page: Page) -> bool:
        try:
            if kind in (_INDEX_INTERIOR, _TABLE_INTERIOR):
                page.children += struct.unpack_from(">I", data, offset)
                offset += 4
            if kind != _TABLE_INTERIOR:
                size, offset = _varint(data, offset)
                rowid, offset = _varint(data, offset) if kind == _TABLE_LEAF else (None, offset)
                page.rows.append((rowid, self._values(data, offset, size, kind)))
        except _FAULTS:
            return False
        return True

    def _values(self, data: bytes, offset: int, size: int, kind: int) -> list[Value]:
        """A long row has its start on the page, and the rest on a chain of others, which may be lost."""
        most = PAGE - 35 if kind == _TABLE_LEAF else (PAGE - 12) * 64 // 255 - 23
        if size <= most:
            return _record(_exactly(data[offset : offset + size], size))
        if size > _LARGEST:
            raise ValueError
        least = (PAGE - 12) * 32 // 255 - 23
        filling = least + (size - least) % (PAGE - 4)
        local = filling if filling <= most else least
        pieces = [data[offset : offset + local], *self._chain(*struct.unpack_from(">I", data, offset + local))]
        for count in range(len(pieces), 1, -1):
            with suppress(*_FAULTS):
                return _record(b"".join(pieces[:count])[:size].ljust(size, b"\0"))
        return _record(pieces[0].ljust(size, b"\0"))

    def _chain(self, number: int) -> Iterator[bytes]:
        seen = set()
        while number not in seen and (page := self._bytes(number)):
            seen.add(number)
            number = int.from_bytes(page[:4])
            yield page[4:]


def _exactly(payload: bytes, size: int) -> bytes:
    if len(payload) != size:
        raise ValueError
    return payload


def _varint(data: bytes, offset: int) -> tuple[int, int]:
    """The number, and the offset after it. Ours never need a ninth byte."""
    number = 0
    for place in range(offset, offset + 8):
        number = number << 7 | data[place] & 0x7F
        if data[place] < 0x80:
            return number, place + 1
    raise ValueError


def _record(payload: bytes) -> list[Value]:
    header_end, offset = _varint(payload, 0)
    values, start = [], header_end
    while offset < header_end:
        kind, offset = _varint(payload, offset)
        size = (kind - 12) // 2 if kind >= 12 else 8 if kind == 7 else _INTEGER_SIZES.get(kind, 0)
        values.append(_value(kind, payload[start : start + size]))
        start += size
    if start != len(payload) or not values:
        raise ValueError
    return values


def _value(kind: int, data: bytes) -> Value:
    if kind in _CONSTANTS:
        return _CONSTANTS[kind]
    if kind in _INTEGER_SIZES:
        return int.from_bytes(data, signed=True)
    if kind == 7:
        return float(struct.unpack(">d", data)[0])
    if kind % 2 == 0:
        return data
    if data.endswith(b"\0"):  # It may break off inside a character.
        return codecs.getincrementaldecoder("utf-8")().decode(data.rstrip(b"\0")) + DAMAGED
    return data.decode()
