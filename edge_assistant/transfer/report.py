"""What an import added, and what it skipped and why."""

from collections import Counter
from dataclasses import dataclass, field

PRESENT, FORGOTTEN = "already here", "forgotten earlier"
_LINES_SHOWN, _FACTS_SHOWN = 10, 50


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@dataclass
class Report:
    source: str = ""
    import_id: int | None = None  # None if nothing was new.
    chats: int = 0
    messages: int = 0
    facts: int = 0
    merged: int = 0  # Facts, of either side, that one from the other side replaced.
    skipped: Counter[tuple[str, str]] = field(default_factory=Counter)  # By what and why.
    lines: dict[tuple[str, str], list[int]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    brought: list[str] = field(default_factory=list)  # New listed facts, any of which may have been forgotten before.

    def skip(self, noun: str, reason: str, count: int = 1, *, line: int | None = None) -> None:
        if count:
            self.skipped[noun, reason] += count
        if line:
            self.lines.setdefault((noun, reason), []).append(line)

    def note(self, line: str) -> None:
        if line not in self.notes:
            self.notes.append(line)

    def describe(self) -> str:
        added = f"{counted(self.chats, 'chat')}, {counted(self.messages, 'message')} and {counted(self.facts, 'fact')}"
        is_new = self.messages or self.facts
        lines = [f"Imported {added} from {self.source}." if is_new else f"Nothing new in {self.source}."]
        if self.merged:
            lines.append(
                f"Moved {counted(self.merged, 'fact')} to the history: outdated or repeated by the other side."
            )
        for (noun, reason), count in self.skipped.items():
            numbers = sorted(self.lines.get((noun, reason), []))
            shown = ", ".join(map(str, numbers[:_LINES_SHOWN])) + (" and more" if numbers[_LINES_SHOWN:] else "")
            where = f" ({'lines' if numbers[1:] else 'line'} {shown})" if numbers else ""
            lines.append(f"Skipped {counted(count, noun)}: {reason}{where}.")
        lines += self.notes
        if self.brought:
            lines.append("A new or edited list can bring back a fact that you forgot. This one brought:")
            lines += [f"  {text}" for text in self.brought[:_FACTS_SHOWN]]
            if more := self.brought[_FACTS_SHOWN:]:
                lines.append(f"  and {len(more):,} more. See: edge-assistant memories list")
        if is_new and self.import_id:
            lines.append(f"To undo it: edge-assistant imports undo {self.import_id}")
        return "\n".join(lines)
