"""Reads Gemini's part of a Google Takeout: a log of prompts and their replies, newest first, with no conversations."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime

from markdownify import markdownify

from edge_assistant.transfer.conversations import Conversation, Said, read_moment
from edge_assistant.transfer.intake import derived_uid
from edge_assistant.transfer.records import Record
from edge_assistant.transfer.report import Report

AS_JSON = (
    "This Takeout has no Gemini activity in JSON. Export it again at takeout.google.com: choose My Activity, then "
    "Gemini Apps, and under Multiple formats choose JSON."
)
_PROMPTED = re.compile(r"Prompted\s")
_LABEL = re.compile(r"[^:：\n]{1,30}[:：]\s*")  # What other languages put in its place.
_CHAT_LINK = re.compile(r"gemini\.google\.com/app/(?:c/)?(\w+)")


class Activity:
    """Gathers the log, so that each chat's exchanges can be put in order. Without a link, a day's are one chat."""

    def __init__(self) -> None:
        self._chats: defaultdict[str, list[tuple[datetime, str, str]]] = defaultdict(list)

    def add(self, entry: Record, report: Report) -> None:
        title, at = entry["title"], read_moment(entry["time"])
        html = "\n".join(item["html"] for item in entry.get("safeHtmlItem") or [])
        label = _PROMPTED.match(title) or (_LABEL.match(title) if html else None)
        if at is None:
            report.skip("item", "no date")
        elif label is None:
            report.skip("item", "activity other than a prompt")
        else:
            link = _CHAT_LINK.search(f"{entry.get('titleUrl')} {entry.get('details')}")
            reply = markdownify(html, heading_style="ATX", bullets="-", strip=["img"]).strip()
            chat = link[1] if link else at.astimezone(UTC).date().isoformat()
            self._chats[chat].append((at, title[label.end() :], reply))

    def conversations(self) -> Iterator[Conversation]:
        for chat, exchanges in self._chats.items():
            thread: list[Said] = []
            exchanges.sort(key=lambda exchange: exchange[0], reverse=True)
            for at, prompt, reply in reversed(exchanges):
                place = [at.timestamp(), sum(said.at == at for said in thread[-8:])]
                thread.append(Said([*place, "user"], "user", prompt, at))
                thread += [Said([*place, "assistant"], "assistant", reply, at)] if reply else []
            yield Conversation(derived_uid("gemini", chat), None, None, None, thread)


def is_activity(entry: Record) -> bool:
    names = f"{entry.get('header')} {entry.get('products')}"
    return "time" in entry and ("Gemini" in names or "Bard" in names)
