import pytest

from edge_assistant import InputError, import_file, list_imports, remember_from, undo_import


def test_each_clients_writes_are_listed_and_undone_by_themselves(memory):
    own = memory.add("I play the oboe.")
    (bees,) = remember_from(memory, "Editor\x1b", "I keep bees.")
    for text in ("I live in Leeds.", "Thanks!"):
        remember_from(memory, "Desk", text)
    editor, desk = list_imports(memory)
    assert (editor.source, desk.describe()) == ("the client Editor\ufffd", "2 messages and 1 fact from the client Desk")
    undo_import(memory, desk.id)
    assert (memory.facts(), len(memory.chats())) == ([own, bees], 1)


def test_undoing_a_restore_keeps_what_a_client_wrote_here(memory, other, backup):
    remember_from(other, "Desk", "I keep bees.")
    restore = import_file(memory, backup(other))
    learned = remember_from(memory, "Desk", "I play the oboe.")
    undo_import(memory, restore.import_id)
    assert memory.facts() == learned != []


def test_a_client_cannot_ask_to_forget(memory):
    with pytest.raises(InputError, match="Only the user"):
        remember_from(memory, "Desk", "Forget that I live in Leeds")
    assert memory.chats() == list_imports(memory) == []
