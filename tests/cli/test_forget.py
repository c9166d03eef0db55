from datetime import UTC, datetime


def test_numbers_add_or_spare_before_the_erasure(cli, memory):
    for text in ("Rain again. I keep bees.", "Do bees sleep?"):
        memory.store.chats.add_message(None, "user", text, datetime(2026, 3, 1, tzinfo=UTC))
    memory.store.db.rows("UPDATE messages SET learned = 1")
    outcome = cli("forget", "bees", typed="9\n²\n2\ny\n")
    assert (outcome.code, outcome.err.count("numbered from 1 to 2")) == (0, 2)
    assert "Related, and kept (1):\n   2  You, 2026-03-01: Do bees sleep?" in outcome.err
    assert [memory.message(id_).text for id_ in (1, 2)] == ["Rain again. [forgotten]", "Do bees sleep?"]


def test_nothing_goes_without_a_yes(cli, memory):
    fact = memory.add("I keep bees.")
    for typed in (None, "\n", "no\n", "1\ny\n", ""):
        assert cli("forget", "bees", typed=typed).code != 0
    assert "nothing like that" in cli("forget", "my", "trombone", "--yes").err
    assert memory.facts() == [fact]
    assert "Erased." in cli("forget", "bees", "--yes").err
    assert memory.facts() == []
