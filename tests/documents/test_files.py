import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject, StreamObject

from edge_assistant.documents.files import MAX_BYTES, from_text, open_document
from edge_assistant.documents.parts import PART, parts
from edge_assistant.documents.pdf import MAX_PAGES
from edge_assistant.errors import InputError

RENT, PETS = "The rent is 900 pounds a month.", "No dogs may be kept in the flat."


def named(**entries):
    values = {key: NameObject(value) if isinstance(value, str) else value for key, value in entries.items()}
    return DictionaryObject({NameObject(f"/{key}"): value for key, value in values.items()})


def pdf(path, pages, **encryption):
    """A page of None is a picture."""
    writer = PdfWriter()
    for text in pages:
        page, content = writer.add_blank_page(600, 800), StreamObject()
        page[NameObject("/Resources")] = named(
            Font=named(F=named(Type="/Font", Subtype="/Type1", BaseFont="/Helvetica"))
        )
        picture = "BI /W 1 /H 1 /CS /G /BPC 8 ID x EI"
        content.set_data((picture if text is None else f"BT /F 12 Tf 50 700 Td ({text}) Tj ET").encode() + b"\n")
        page.replace_contents(content)
    if encryption:
        writer.encrypt(**encryption, algorithm="AES-128")
    writer.write(path)
    return path


def placed(path):
    return [(passage.place, passage.text) for passage in open_document(path).passages]


def test_a_pdf_is_read_by_page(tmp_path):
    path = pdf(tmp_path / "a.pdf", [RENT, None, PETS], user_password="", owner_password="printing")
    assert placed(path) == [("page 1", RENT), ("page 3", PETS)]
    assert "scanned, and could not be read: 2." in open_document(path).caveat


def test_markdown_is_read_by_heading(tmp_path):
    (tmp_path / "a.md").write_bytes(f"\ufeff# Money\r\n{RENT}\r\n\r\nPets\r\n---\r\n{PETS}\r\n".encode())
    assert placed(tmp_path / "a.md") == [("under “Money”", RENT), ("under “Pets”", PETS)]


def test_word_is_read_with_its_tables(tmp_path):
    written = docx.Document()
    written.add_heading("Money")
    written.add_paragraph(RENT)
    for row, texts in zip(written.add_table(2, 3).rows, [("Item", "Cost", "Due"), ("Key", "20", "May")], strict=True):
        for cell, text in zip(row.cells, texts, strict=True):
            cell.text = text
    written.save(tmp_path / "a.docx")
    [(place, text)] = placed(tmp_path / "a.docx")
    assert place == "under “Money”" and RENT in text and "Item: Key; Cost: 20; Due: May" in text


def huge(path):
    with path.open("wb") as file:
        file.truncate(MAX_BYTES + 1)


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.pdf", lambda path: pdf(path, [None, None]), "scanned"),
        ("a.pdf", lambda path: pdf(path, [RENT], user_password="x"), "encrypted"),
        ("a.pdf", lambda path: pdf(path, [""] * (MAX_PAGES + 1)), "limit is 500"),
        ("a.pdf", lambda path: path.write_bytes(b"%PDF-1.7 and no more"), "damaged"),
        ("a.docx", lambda path: path.write_bytes(b"PK\x03\x04"), "damaged"),
        ("a.docx", lambda path: path.write_bytes(b"\xd0\xcf\x11\xe0"), "encrypted"),
        ("a.txt", lambda path: path.write_text(RENT, "utf-16"), "UTF-8"),
        ("a.txt", lambda path: path.write_text(" \n"), "no text"),
        ("a.txt", lambda path: path.write_text("a " * 1_000_001), "2,000,000 characters"),
        ("a.txt", huge, "50 MB"),
        ("a.txt", lambda path: path.mkdir(), "not a file"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, name, make, cause):
    make(tmp_path / name)
    with pytest.raises(InputError, match=cause):
        open_document(tmp_path / name)


@given(st.lists(st.sampled_from(["word ", "end. ", "\n", "\n\n", "字" * 400, "- "]), max_size=400).map("".join))
def test_passages_lose_no_text(text):
    passages = from_text("a", text, is_markdown=False).passages
    assert "".join("".join(passage.text for passage in passages).split()) == "".join(text.split())


def test_a_summary_draws_on_every_part():
    topics = ["harbour", "orchard", "foundry", "library", "glacier"]
    sections = [
        f"# {topic}\n" + "".join(f"Entry {n} concerns the {topic} here. " for n in range(200)) for topic in topics
    ]
    found = parts(from_text("a", "\n".join(sections), is_markdown=True))
    assert all(0 < len(part.text) <= PART and part.is_abridged for part in found)
    assert all(any(topic in part.text and topic in part.label for part in found) for topic in topics)
