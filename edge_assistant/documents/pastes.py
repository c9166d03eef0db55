"""A message too long for the generator to read is a document, perhaps with a request at one end."""

from edge_assistant.documents.document import Document
from edge_assistant.documents.files import from_text
from edge_assistant.documents.requests import Requests
from edge_assistant.inference.words import sentences

LONGEST_MESSAGE = 8000  # Characters. A diary entry is shorter, and is learned like any message.
NAME = "The pasted text"
_LONGEST_REQUEST = 300


def is_paste(text: str) -> bool:
    return len(text.strip()) > LONGEST_MESSAGE


def pasted(text: str) -> Document:
    return from_text(NAME, text, is_markdown=True)


def split(text: str, requests: Requests) -> tuple[str, Document]:
    """The request, which is empty if there is none, and the rest."""
    text = text.strip()
    first, last = _edge(text, 0), _edge(text, -1)
    ends = [(last, text.removesuffix(last)), (first, text.removeprefix(first))]
    # An end that is set out as a question or an introduction is likelier to be the user's than one that is not.
    for request, rest in sorted(ends, key=lambda end: not end[0].endswith(("?", "？", ":"))):
        if request and _asks(request, requests):
            return request, pasted(rest)
    return "", pasted(text)


def _asks(line: str, requests: Requests) -> bool:
    """The model takes some statements and titles for questions, so a question must also not be set out as those are."""
    kind, words = requests.kind(line), line.split()
    is_title = 2 * sum(word[0].isupper() for word in words) > len(words)
    may_ask = kind == "lookup" and not is_title and not line.endswith(".")
    return line.endswith(("?", "？")) or may_ask or kind == "summary" or (kind == "discuss" and not is_title)


def _edge(text: str, end: int) -> str:
    """The first or the last line, or of a long line that sentence."""
    line = text.split("\n")[end].strip()
    if len(line) > _LONGEST_REQUEST:
        line = sentences(line[-2 * _LONGEST_REQUEST :] if end else line[: 2 * _LONGEST_REQUEST])[end]
    return line if len(line) <= _LONGEST_REQUEST else ""
