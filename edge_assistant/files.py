"""Checksums for large files."""

import zlib
from pathlib import Path


def fingerprint(path: Path) -> str:
    """A CRC: it finds damage, and is quick enough to run over a gigabyte at each start."""
    crc = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            crc = zlib.crc32(chunk, crc)
    return f"{crc:08x}"
