from datetime import UTC, datetime

import pytest

from edge_assistant.transfer.importing import finish_imports, import_file
from edge_assistant.transfer.ledger import list_imports, undo_import

LEEDS, YORK, BEES = "I live in Leeds.", "I live in York.", "I keep bees."


def year(number):
    return datetime(number, 1, 1, tzinfo=UTC)


def current(memory):
    return sorted(fact.text for fact in memory.facts())


@pytest.mark.parametrize("larger", ["here", "there"])
@pytest.mark.parametrize(("here", "there", "town"), [(2020, 2022, YORK), (2022, 2020, LEEDS)])
def test_the_later_fact_wins_and_undoing_gives_back_what_was_here(memory, other, backup, larger, here, there, town):
    for folder, text, when in ((memory, LEEDS, here), (other, YORK, there)):
        folder.add(text, year(when))
        folder.add(BEES, year(when))
    (memory if larger == "here" else other).add("I play the oboe.", year(2021))
    before = memory.facts()
    report = import_file(memory, backup(other))
    assert current(memory) == [BEES, town, "I play the oboe."]
    assert [fact.text for fact in memory.facts() if fact.said_at == year(2020)] == []
    assert len(memory.store.facts.where("true")) == 5
    assert "Moved 2 facts to the history" in report.describe()
    import_file(other, backup(memory))
    assert current(other) == current(memory)
    undo_import(memory, report.import_id)
    assert memory.facts() == before


def test_a_fact_counts_from_when_it_was_last_said(memory, other, backup):
    for when in (2019, 2023):
        memory.observe(LEEDS, at=year(when))
    other.add(YORK, year(2021))
    import_file(memory, backup(other))
    assert current(memory) == [LEEDS]


def test_a_vaguer_repeat_does_not_hide_a_name(memory, other, backup):
    memory.add("I have a dog called Rex.", year(2020))
    other.add("I have a dog.", year(2022))
    import_file(memory, backup(other))
    assert "I have a dog called Rex." in current(memory)


def test_what_the_user_kept_side_by_side_stays_so(memory, other, backup):
    leeds = other.add(LEEDS, year(2020))
    import_file(memory, backup(other))
    other.add(YORK, year(2022))
    other.restore(leeds.id)
    memory.add(BEES)
    import_file(memory, backup(other))
    assert current(memory) == [BEES, LEEDS, YORK]


def test_importing_again_does_not_overrule_the_user(memory, other, backup):
    leeds = memory.add(LEEDS, year(2020))
    other.add(YORK, year(2022))
    import_file(memory, file := backup(other))
    memory.restore(leeds.id)
    import_file(memory, file)
    assert current(memory) == [LEEDS, YORK]


@pytest.mark.parametrize("then", ["import", "resume", "undo"])
def test_a_stopped_merge_carries_on_or_is_undone(memory, other, backup, then):
    memory.add(LEEDS, year(2020))
    other.add(YORK, year(2022))
    file = backup(other)

    def stop(done, total):
        if memory.store.db.value("SELECT count(*) FROM facts WHERE indexed") == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_file(memory, file, progress=stop)
    (stopped,) = list_imports(memory)
    assert (current(memory), stopped.unfinished) == ([LEEDS, YORK], 1)
    if then == "import":
        import_file(memory, file)
    elif then == "resume":
        finish_imports(memory)
    else:
        undo_import(memory, stopped.id)
    assert current(memory) == [LEEDS if then == "undo" else YORK]
    assert memory.store.db.rows("SELECT 1 FROM meta WHERE key GLOB 'merge:*'") == []
