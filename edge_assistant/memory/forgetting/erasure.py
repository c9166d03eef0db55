"""A plan to erase: numbered items, each of which goes or stays. Making or changing one erases nothing."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from edge_assistant.errors import InputError
from edge_assistant.storage.erasures import Text
from edge_assistant.storage.records import Fact, Span, masked

BACKUPS_NOTICE = "Backups and exports made before now still hold it."
_SHOWN = 500  # Characters. Only a message that goes whole is longer.
_KINDS = {
    "fact": "Fact",
    "user": "You",
    "assistant": "Assistant",
    "previous": "Assistant",
    "title": "Chat title",
    "label": "Chat label",
    "dropped": "Dropped fact",
}


@dataclass(frozen=True)
class Item:
    """A fact, a title, or some words of a message."""

    number: int
    text: Text
    span: Span
    goes: bool
    source_of: frozenset[int] = frozenset()  # The listed facts that were learned from these words.

    @property
    def words(self) -> str:
        return self.text.text[self.span[0] : self.span[1]]

    @property
    def origin(self) -> str:
        """Whose words they are, and from when."""
        said_at = None if self.text.kind == "fact" else self.text.said_at
        return _KINDS[self.text.kind] + (f", {said_at.date()}" if said_at else "")

    @property
    def line(self) -> str:
        """The words on one line, with "…" where their text has more. A secret is shown only if it goes."""
        start, end = self.span
        secrets = [
            (max(a, start) - start, min(b, end) - start) for a, b in self.text.hidden or () if a < end and start < b
        ]
        line = " ".join((self.words if self.goes else masked(self.words, secrets)).split())
        if len(line) > _SHOWN:
            line = f"{line[: _SHOWN - 100]} [and {len(line) - _SHOWN:,} more characters, up to] {line[-100:]}"
        has_before, has_after = self.text.text[:start].strip(), self.text.text[end:].strip()
        return f"{'… ' * bool(has_before)}{line}{' …' * bool(has_after)}"


@dataclass(frozen=True)
class Erasure:
    items: tuple[Item, ...]
    caveats: tuple[str, ...] = ()
    known: Mapping[int, Fact] = field(default_factory=dict, repr=False)  # The listed facts, and those they replaced.
    last_message_id: int = field(default=0, repr=False)  # Later messages were not looked at.

    @property
    def going(self) -> list[Item]:
        return [item for item in self.items if item.goes]

    @property
    def related(self) -> list[Item]:
        """These stay."""
        return [item for item in self.items if not item.goes]

    @property
    def facts(self) -> list[Fact]:
        """Those that go."""
        return [self.known[item.text.id] for item in self.going if item.text.kind == "fact"]

    @property
    def revived(self) -> list[Fact]:
        """The facts that become current again, because all that replaced them goes."""
        going = {fact.id: fact for fact in self.facts}

        def is_orphan(fact: Fact) -> bool:
            heir = fact.replaced_by
            while heir in going:
                heir = going[heir].replaced_by
            return heir is None

        return [fact for fact in self.known.values() if fact.id not in going and fact.replaced_by and is_orphan(fact)]

    def toggled(self, *numbers: int) -> Self:
        """The plan with these items added or spared. A fact takes with it the words that it was learned from."""
        if not all(1 <= number <= len(self.items) for number in numbers):
            raise InputError(f"There is no such item. They are numbered from 1 to {len(self.items)}.")
        items = [replace(item, goes=not item.goes) if item.number in numbers else item for item in self.items]
        facts = [item for item in items if item.text.kind == "fact"]
        named = {fact.text.id for fact in facts if fact.number in numbers}
        going = {fact.text.id for fact in facts if fact.goes}
        for place, item in enumerate(items):
            if item.source_of & named and item.number not in numbers:
                items[place] = replace(item, goes=bool(item.source_of & going))
        return replace(self, items=tuple(items))

    def amount(self) -> str:
        """How much goes, such as "1 fact and text from 2 messages"."""
        texts = {item.text for item in self.going}
        facts = sum(text.kind in ("fact", "dropped") for text in texts)
        messages = len({text.id for text in texts if text.is_divisible})
        parts = {f"{facts:,} fact": facts, f"text from {messages:,} message": messages}
        return " and ".join(words + "s" * (count > 1) for words, count in parts.items() if count) or "a chat's name"

    def notices(self) -> list[str]:
        """What else the user should know before confirming."""
        return [*(f"Current again afterwards: {fact.text}" for fact in self.revived), *self.caveats, BACKUPS_NOTICE]

    def preview(self) -> list[str]:
        lines = []
        for heading, items in (("To erase", self.going), ("Related, and kept", self.related)):
            lines += [f"{heading} ({len(items)}):"] if items else []
            lines += [f"{item.number:>4}  {item.origin}: {item.line}" for item in items]
        return [*([] if self.going else ["Nothing is chosen to be erased."]), *lines, *self.notices()]
