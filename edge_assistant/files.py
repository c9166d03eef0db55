"""Checksums for large files."""

from pathlib import Path

from zlib_ng import zlib_ng


def fingerprint(path: Path) -> str:
    """A CRC: it finds damage, and is quick enough to run over a gigabyte at each start."""
    crc = 0
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            crc = zlib_ng.crc32(chunk, crc)
    return f"{crc:08x}"
