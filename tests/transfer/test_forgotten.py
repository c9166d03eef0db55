"""What was forgotten stays out of imports, nothing else does, and nothing made from it is kept."""

import json
from datetime import UTC, datetime
from pathlib import Path

import pytest

from edge_assistant import Memory, import_file, undo_import

AT = datetime(2026, 3, 1, tzinfo=UTC)
LEEDS, BEES, OBOE = "I live in Leeds.", "I keep bees.", "I play the oboe."


def tell(memory, text, fact=None, chat=None):
    """A learned message, whatever the summarizer would make of it."""
    message = memory.store.chats.add_message(chat, "user", text, AT)
    memory.store.db.update("messages", message.id, hidden="[]", judged=True, learned=True)
    kept = fact and memory.store.facts.add(fact, AT, [], message.id)
    if kept:
        memory.store.facts.mention(message.id, kept.id)
    memory.catch_up()
    return kept


def said(memory):
    return [message.text for message in memory.store.chats.where("true ORDER BY id")]


def current(memory):
    return [fact.text for fact in memory.facts()]


def test_a_merge_cuts_the_forgotten_sentence_and_keeps_its_neighbours(memory, other, backup):
    facts = [tell(memory, text, text, chat=text) for text in (LEEDS, "My birthday is in March.")]
    import_file(other, backup(memory))
    unrelated = ["My sister lives in Leeds.", "I start chemotherapy in March."]
    for text in unrelated:
        tell(other, text, text, chat=LEEDS)
    tell(other, f"{BEES} {LEEDS}", BEES)
    for fact in facts:
        memory.forget(fact.id)
    lines = import_file(memory, backup(other)).describe()
    assert said(memory) == [*unrelated, f"{BEES} [forgotten]"]
    assert current(memory) == [*unrelated, BEES]
    assert "Cut 1 sentence" in lines
    assert LEEDS not in backup(memory).read_text()


def test_a_doubtful_sentence_is_kept_and_shown(memory, other, backup, monkeypatch):
    fact = tell(memory, LEEDS, LEEDS)
    import_file(other, backup(memory))
    tell(other, "Leeds is home, sort of.")
    memory.forget(fact.id)
    monkeypatch.setattr(memory.models.reader, "reveals", lambda target, sentences: [0.1] * len(sentences))
    monkeypatch.setattr(memory.models.reader, "supports", lambda pairs: [0.1] * len(pairs))
    assert "2026-03-01: Leeds is home, sort of." in import_file(memory, backup(other)).describe()
    assert said(memory) == ["Leeds is home, sort of."]


def test_a_fact_that_was_only_dropped_cuts_nothing(memory, other, backup):
    fact = tell(memory, LEEDS, LEEDS)
    import_file(other, backup(memory))
    tell(other, f"{BEES} {LEEDS}")
    memory.drop(fact.id)
    import_file(memory, backup(other))
    assert (said(memory), current(memory)) == ([LEEDS, f"{BEES} {LEEDS}"], [])


def test_a_fact_that_the_other_folder_learned_from_the_same_export_stays_out(
    memory, other, backup, write, conversation
):
    for folder in (memory, other):
        import_file(folder, write("export.json", [conversation("a", LEEDS)]))
    memory.forget(memory.facts()[0].id)
    import_file(memory, backup(other))
    assert said(memory) == current(memory) == []


def test_a_cut_message_does_not_come_back_whole(memory, other, backup):
    tell(other, f"{BEES} {LEEDS}", LEEDS)
    file = backup(other)
    first = import_file(memory, file)
    memory.forget(memory.facts()[0].id)
    import_file(memory, file)
    assert said(memory) == [f"{BEES} [forgotten]"]
    undo_import(memory, first.import_id)
    import_file(memory, file)
    assert "Leeds" not in backup(memory).read_text()


@pytest.mark.parametrize(
    ("name", "lines", "added"),
    [
        ("facts.txt", [BEES, LEEDS, OBOE], []),
        ("a copy.txt", [BEES, LEEDS, OBOE], []),
        ("facts.txt", [BEES, LEEDS, OBOE, "I own a tandem."], ["I own a tandem."]),
        ("facts.txt", [BEES, OBOE, "I own a tandem."], ["I own a tandem."]),
        ("facts.txt", [LEEDS, BEES, OBOE], [LEEDS]),
    ],
)
def test_a_list_is_known_by_its_places_and_the_report_shows_what_an_edit_brings(memory, write, name, lines, added):
    import_file(memory, write("facts.txt", "\n".join([BEES, LEEDS, OBOE])))
    memory.forget(memory.facts()[1].id)
    report = import_file(memory, write(name, "\n".join(lines)))
    assert current(memory) == [BEES, OBOE, *added]
    assert [line.strip() for line in report.describe().splitlines() if line.startswith(" ")] == added


def test_nothing_that_is_kept_depends_on_the_forgotten_words(tmp_path, write, backup, monkeypatch):
    """With the same random numbers and clock, two folders that forgot different towns must be alike."""
    outcomes = []
    for town in ("Leeds", "Aberystwyth"):
        numbers = (type("Uuid", (), {"hex": f"{number:032x}"}) for number in range(999))
        for module in ("storage.records", "transfer.places"):
            monkeypatch.setattr(f"edge_assistant.{module}.uuid4", numbers.__next__)
        monkeypatch.setattr("edge_assistant.transfer.intake.moment", lambda: AT)
        with Memory.open(tmp_path / f"{town}-1") as first, Memory.open(tmp_path / f"{town}-2") as second:
            import_file(first, write("facts.txt", f"2020-01-01: {BEES}\n2020-01-01: I live in {town}.\n"))
            import_file(second, backup(first))
            for folder in (first, second):
                folder.forget(folder.facts()[1].id)
                queries = ["SELECT * FROM meta WHERE key NOT GLOB '*.hnsw'", "SELECT uid FROM imports"]
                rows = [tuple(row) for sql in queries for row in folder.store.db.rows(sql)]
                outcomes.append([backup(folder).read_text().splitlines()[1:], rows])
    assert outcomes[:2] == outcomes[2:]


def test_backup_1_loses_its_markers_and_its_salt(memory, records):
    import_file(memory, Path(__file__).parents[1] / "released" / "backup-1.jsonl", learn=False)
    kept = [json.loads(line) for line in records(memory)]
    assert [len(record["uid"]) for record in kept if record["type"] == "forgotten"] == [32] * 3
    assert b"9822e29b" not in memory.store.db.path.read_bytes()
