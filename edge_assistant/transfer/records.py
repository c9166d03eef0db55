"""What each of a backup's records must hold, and how those of version 1 become the present ones."""

from collections.abc import Callable
from dataclasses import asdict
from datetime import date, datetime
from typing import Any

from edge_assistant.storage.records import Marks

Record = dict[str, Any]
_Fields = dict[str, Callable[[Any], bool]]


def _text(value: Any) -> bool:
    return isinstance(value, str) and value.encode() is not None  # A lone surrogate raises.


def _optional(value: Any) -> bool:
    return value is None or _text(value)


def _texts(value: Any) -> bool:
    return isinstance(value, list) and all(map(_text, value))


def _boolean(value: Any) -> bool:
    return isinstance(value, bool)


def _moment(value: Any) -> bool:
    return datetime.fromisoformat(value).utcoffset() is not None


def _periods(value: Any) -> bool:
    periods = ((phrase, date.fromisoformat(first), date.fromisoformat(last)) for phrase, first, last in value)
    return isinstance(value, list) and all(_text(period[0]) for period in periods)


def _spans(value: Any) -> bool:
    ends = [end for start, stop in value or [] for end in (start, stop)]
    return (value is None or isinstance(value, list)) and all(type(end) is int and end >= 0 for end in ends)


def _has(record: Record, fields: _Fields) -> bool:
    return all(check(record[name]) for name, check in fields.items())


_MARKS: _Fields = {"kind": _optional, "topic": _text, "about": _text}
_MARKS |= dict.fromkeys(("heed", "wish", "light", "name"), _boolean)
_DATED: _Fields = {"uid": _text, "said_at": _moment}
_FIELDS: dict[str, _Fields] = {
    "import": {**_DATED, "source": _text},
    "chat": {**_DATED, "label": _optional, "title": _optional},
    "message": {
        **_DATED,
        "chat": _text,
        "role": lambda value: value in ("user", "assistant"),
        "text": _text,
        "previous": _optional,
        "hidden": _spans,
        **dict.fromkeys(("judged", "overruled", "learned"), _boolean),
        "import": _optional,
        **dict.fromkeys(("mentions", "standing", "quotes", "dropped"), _texts),
    },
    "fact": {
        **_DATED,
        "text": _text,
        "dates": _periods,
        **dict.fromkeys(("pinned", "own"), _boolean),
        **dict.fromkeys(("message", "replaced_by", "import"), _optional),
        "marks": lambda value: value.keys() == _MARKS.keys() and _has(value, _MARKS),
    },
    "forgotten": {"uid": _text},
    "list": {"uid": _text, "name": _text, "facts": _texts},
}


def is_valid(record: Record) -> bool:
    """It may also raise, on a missing field or one of the wrong type."""
    return _has(record, _FIELDS[record["type"]])


class Upgrade:
    """Does to version 1's records, taken in order, what the database's migration does to its rows."""

    def __init__(self) -> None:
        self._after_secret: dict[str, bool] = {}  # By chat.

    def __call__(self, record: Record) -> list[Record]:
        match record["type"]:
            case "message":
                return [self._message(record)]
            case "fact":
                return [record | {"own": record["message"] is None, "marks": asdict(Marks())}]
            case "salt":
                return []
            case "forgotten" if record["uid"].startswith("words:"):
                return []
        return [record]

    def _message(self, record: Record) -> Record:
        is_reply = record["role"] == "assistant"
        secret = record["secret"] or (is_reply and self._after_secret.get(record["chat"], False))
        self._after_secret[record["chat"]] = record["secret"]
        spans = [[0, len(record["text"])]] if secret else []
        hidden = spans if record["learned"] or is_reply else None
        links: Record = {"standing": [], "quotes": [], "dropped": []}
        return record | links | {"hidden": hidden, "judged": False, "overruled": False}
