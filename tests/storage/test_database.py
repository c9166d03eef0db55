from contextlib import closing
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_assistant.errors import StoreError
from edge_assistant.storage.database import Database
from edge_assistant.storage.schema import FORMAT
from edge_assistant.storage.store import Store


def test_a_newer_format_is_refused_untouched(home):
    with closing(Database(home)) as db:
        db.rows(f"PRAGMA user_version = {FORMAT + 1}")
    before = db.path.read_bytes()
    for read_only in (False, True):
        with pytest.raises(StoreError, match="newer release"):
            Database(home, read_only=read_only)
    assert db.path.read_bytes() == before


def test_read_only_creates_nothing(home):
    with closing(Store(home, read_only=True)) as store:
        assert store.facts.current() == []
    assert not home.exists()


def test_any_text_is_stored_whole_and_is_a_valid_query(home):
    with closing(Store(home)) as store:

        @given(st.text())
        def check(text):
            message = store.chats.add_message("chat", "user", text, datetime.now(UTC))
            assert store.chats.by_id([message.id]) == {message.id: message}
            assert store.passages.matching(text, 3) == {}

        check()
