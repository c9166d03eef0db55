"""The tags that mark a prompt's own parts. A generator sometimes writes one, and the user must not see that."""

from collections.abc import Iterable, Iterator

# Not <memory> or <note>, which honest replies about C++ and XML hold.
RECALLED, HINT, CALCULATION = "<recalled>", "<hint>", "<calc>"
TAGS = (RECALLED, HINT, CALCULATION)


def tagged(tag: str, text: str) -> str:
    return f"{tag}{text}</{tag[1:]}"


class Untagged:
    """A stream's pieces up to its first tag. Text that may be the start of one is held back until that is known."""

    def __init__(self, pieces: Iterable[str]) -> None:
        self._pieces = pieces
        self.tag: str | None = None  # The one at which it ended.

    def __iter__(self) -> Iterator[str]:
        held = ""
        for piece in self._pieces:
            held += piece
            self.tag = min((tag for tag in TAGS if tag in held), key=held.index, default=None)
            if self.tag:
                yield held.partition(self.tag)[0]
                return
            start = held.rfind("<")
            may_open = start >= 0 and any(tag.startswith(held[start:]) for tag in TAGS)
            clear = start if may_open else len(held)
            yield held[:clear]
            held = held[clear:]
        yield held
