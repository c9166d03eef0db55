"""A Word file's paragraphs and tables, under their headings."""

import io
from collections.abc import Iterator
from zipfile import ZipFile

import docx
from docx.table import Table

from edge_assistant.documents.document import Document, Passage
from edge_assistant.errors import InputError

_MAX_UNPACKED, _MAX_MARKUP = 200 << 20, 40 << 20  # Bytes


def read_word(name: str, data: bytes) -> Document:
    try:
        _check_size(name, data)
        return Document.of(name, _paragraphs(data))
    except InputError:
        raise
    except Exception as error:  # A damaged file raises nearly any kind.
        raise InputError(f"{name} is damaged, or is not a Word file. Save it as .docx, PDF or text.") from error


def _check_size(name: str, data: bytes) -> None:
    with ZipFile(io.BytesIO(data)) as archive:
        parts = archive.infolist()
    markup = sum(part.file_size for part in parts if part.filename.endswith(".xml"))
    if markup > _MAX_MARKUP or sum(part.file_size for part in parts) > _MAX_UNPACKED:
        raise InputError(f"{name} unpacks to more than the limit of {_MAX_MARKUP >> 20} MB of text. Split it.")


def _paragraphs(data: bytes) -> Iterator[Passage]:
    document, heading = docx.Document(io.BytesIO(data)), ""
    headings = {style.style_id for style in document.styles if (style.name or "").startswith(("Heading", "Title"))}
    for block in document.iter_inner_content():
        if isinstance(block, Table):
            yield from (Passage(row, heading=heading) for row in _rows(block))
            continue
        # `block.text` would leave out tracked insertions and the contents of form fields.
        text = "".join(run.text for run in block._p.xpath(".//w:r[not(ancestor::w:moveFrom)]"))
        if block._p.style in headings and text.strip():
            heading = text
        yield Passage(text, heading=heading)


def _rows(table: Table) -> Iterator[str]:
    """In a table of more than two columns, each cell follows its column's name."""
    rows = [[" ".join(cell.text.split()) for cell in row.cells] for row in table.rows]
    for cells in rows:
        if cells is rows[0] or len(cells) <= 2:
            yield " | ".join(cells)
        else:
            yield "; ".join(f"{column}: {cell}" for column, cell in zip(rows[0], cells, strict=False) if cell)
