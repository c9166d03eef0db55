"""Reads Gemini's part of a Google Takeout: a log of prompts and their replies, newest first, with no conversations."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from markdownify import markdownify

from edge_assistant.transfer.conversations import Conversation, Said, read_moment
from edge_assistant.transfer.intake import derived_uid
from edge_assistant.transfer.records import Record
from edge_assistant.transfer.report import Report

AS_JSON = (
    "This Takeout has no Gemini activity in JSON. Export it again at takeout.google.com: choose My Activity, then "
    "Gemini Apps, and under Multiple formats choose JSON."
)
_PROMPTED = re.compile(r"\s*Prompted\s")
_LABEL = re.compile(r"[^:：\n]{1,30}[:：]\s*")  # What most other languages put in its place.
_CHAT_LINK = re.compile(r"gemini\.google\.com/app/(?:c/)?(\w+)")


class _Logged(NamedTuple):
    at: datetime
    title: str
    reply: str


class Activity:
    """Gathers the log, so that each chat's exchanges can be put in order. Without a link, a day's are one chat."""

    def __init__(self) -> None:
        self._chats: defaultdict[str, list[_Logged]] = defaultdict(list)
        self._is_english = False

    def add(self, entry: Record, report: Report) -> None:
        title, at = entry["title"], read_moment(entry["time"])
        if at is None:
            report.skip("item", "no date")
            return
        self._is_english |= bool(_PROMPTED.match(title))
        html = "\n".join(item["html"] for item in entry.get("safeHtmlItem") or [])
        reply = markdownify(html, heading_style="ATX", bullets="-", strip=["img"]).strip()
        link = _CHAT_LINK.search(f"{entry.get('titleUrl')} {entry.get('details')}")
        self._chats[link[1] if link else at.astimezone(UTC).date().isoformat()].append(_Logged(at, title, reply))

    def conversations(self, report: Report) -> Iterator[Conversation]:
        for chat, log in self._chats.items():
            log.sort(key=lambda logged: logged.at, reverse=True)
            thread: list[Said] = []
            at_once: Counter[datetime] = Counter()
            for logged in reversed(log):
                prompt = self._prompt(logged)
                if prompt is None:
                    report.skip("item", "activity other than a prompt")
                    continue
                at_once[logged.at] += 1
                place = [logged.at.timestamp(), at_once[logged.at]]
                thread.append(Said([*place, "user"], "user", prompt, logged.at))
                thread += [Said([*place, "assistant"], "assistant", logged.reply, logged.at)] if logged.reply else []
            if thread:
                yield Conversation(derived_uid("gemini", chat), None, None, None, thread)

    def _prompt(self, logged: _Logged) -> str | None:
        """In a log in another language, only its reply tells a prompt from other activity."""
        label = _PROMPTED.match(logged.title) or (_LABEL.match(logged.title) if logged.reply else None)
        if label:
            return logged.title[label.end() :]
        return logged.title if logged.reply and not self._is_english else None


def is_activity(entry: Record) -> bool:
    names = f"{entry.get('header')} {entry.get('products')}"
    return "time" in entry and ("Gemini" in names or "Bard" in names)
