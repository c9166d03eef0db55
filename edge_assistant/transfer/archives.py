"""Finds an export's JSON in the zip that it came in, within limits. Nothing is unpacked to the disk."""

import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from edge_assistant.errors import InputError
from edge_assistant.memory.learning import Progress
from edge_assistant.transfer import claude, gemini, json_items
from edge_assistant.transfer.report import Report

_MAX_RATIO = 500  # Real exports shrink about tenfold, and deflate's limit is about a thousandfold.
_FOLDER = r"(?!__MACOSX)(.*[/\\])?"
_JSON = re.compile(rf"{_FOLDER}((conversations(-\d+)?|chat-export-\d+)|[^/]*gemini[^/]*/[^/]+)\.json", re.IGNORECASE)
_INNER_ZIP = re.compile(rf"{_FOLDER}conversations[^/\\]*\.zip", re.IGNORECASE)  # OpenAI's Privacy Portal sends these.
_MEMORIES = re.compile(rf"{_FOLDER}memories([/\\][^/\\]+)?\.json", re.IGNORECASE)


def from_zip(file: IO[bytes], size: int, report: Report, progress: Progress) -> Iterator[Any]:
    try:
        with ExitStack() as stack:
            outer = stack.enter_context(ZipFile(file))
            inner = _named(outer, _INNER_ZIP)
            _checked_size(inner, size)
            archives = [outer, *(stack.enter_context(ZipFile(stack.enter_context(outer.open(one)))) for one in inner)]
            if any(_named(archive, _MEMORIES) for archive in archives):
                report.note(claude.MEMORIES)
            members = [(archive, member) for archive in archives for member in _named(archive, _JSON)]
            if not members:
                raise _no_conversations(outer, report)
            total, done = _checked_size([member for _, member in members], size), 0
            for archive, member in members:
                with archive.open(member) as stream:
                    yield from json_items.items(stream, report, progress, total, done)
                done += member.file_size
    except (BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise InputError("The zip is cut off or damaged. Nothing was changed. Download it again.") from error


def _named(archive: ZipFile, pattern: re.Pattern[str]) -> list[ZipInfo]:
    members = (member for member in archive.infolist() if pattern.fullmatch(member.filename[-300:]))
    return sorted(members, key=lambda member: member.filename)


def _no_conversations(archive: ZipFile, report: Report) -> InputError:
    if any(name.startswith("Takeout/") for name in archive.namelist()):
        return InputError(gemini.AS_JSON)
    advice = "The zip holds no conversations.json. If the export came in parts, give the one named conversations."
    return InputError(" ".join([advice, *report.notes]))


def _checked_size(members: list[ZipInfo], size: int) -> int:
    # zipfile unpacks the other methods without any bound.
    if any(member.flag_bits & 1 or member.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for member in members):
        raise InputError("The zip has a password or unusual compression. Unpack it, and import conversations.json.")
    total = sum(member.file_size for member in members)
    packed = min(size, sum(member.compress_size for member in members))
    if total > min(json_items.MAX_FILE, max(json_items.MAX_ENTRY, _MAX_RATIO * packed)):
        raise InputError(f"The zip would unpack to {total >> 20:,} MB, too much for a real export. It was not read.")
    return total
