"""A PDF's text, page by page."""

import io
import logging
import re
from collections.abc import Iterator
from dataclasses import replace

from pypdf import PasswordType, PdfReader

from edge_assistant.documents.document import Document, Passage
from edge_assistant.documents.files import paragraphs
from edge_assistant.errors import InputError

MAX_PAGES = 500
_SCANNED = 20  # A page with fewer characters has only a number or a stamp on its picture.
_PAGES_NAMED = 10
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\xad": "", "\0": ""})

logging.getLogger("pypdf").addHandler(logging.NullHandler())  # Its warnings would tear the app's screen.


def read_pdf(name: str, data: bytes) -> Document:
    pictures: list[int] = []
    try:
        reader = _opened(name, data)
        document = Document.of(name, _paragraphs(reader, pictures))
    except InputError:
        raise
    except Exception as error:  # A damaged file raises nearly any kind.
        raise InputError(f"{name} is damaged, or is not a PDF. Download or export it again.") from error
    if not document.passages:
        raise InputError(f"{name} has no text to read: it looks scanned. Run it through OCR first, such as OCRmyPDF.")
    if not pictures:
        return document
    pages = ", ".join(map(str, pictures[:_PAGES_NAMED])) + (" and more" if pictures[_PAGES_NAMED:] else "")
    return replace(document, caveat=f"These pages look scanned, and could not be read: {pages}.")


def _opened(name: str, data: bytes) -> PdfReader:
    reader = PdfReader(io.BytesIO(data))
    # A file that only restricts printing or editing opens with the empty password.
    if reader.is_encrypted and reader.decrypt("") == PasswordType.NOT_DECRYPTED:
        raise InputError(f"{name} is encrypted. Save a copy without its password, and open that.")
    if len(reader.pages) > MAX_PAGES:
        raise InputError(f"{name} has {len(reader.pages):,} pages, and the limit is {MAX_PAGES}. Split it.")
    return reader


def _paragraphs(reader: PdfReader, pictures: list[int]) -> Iterator[Passage]:
    """The numbers of pages that are only a picture are added to `pictures`."""
    for number, page in enumerate(reader.pages, 1):
        text = page.extract_text().translate(_LIGATURES)
        if len(text.strip()) < _SCANNED and len(page.images):
            pictures.append(number)
            continue
        unbroken = re.sub(r"(?<=[a-z])-\n(?=[a-z])", "", text)
        yield from (Passage(paragraph, number) for paragraph in paragraphs(unbroken))
