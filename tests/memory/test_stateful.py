"""Whatever is done in whatever order, the tables, the word index and the vector index agree."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from edge_assistant import Memory
from edge_assistant.storage.vectors import DIMENSIONS

sentences = st.sampled_from(
    [
        "I live in Leeds.",
        "I live in York.",
        "I am a nurse.",
        "My locker is 41.",
        "My locker is 47.",
        "What is a quasar?",
    ]
)
picks = st.integers(0, 50)
CURRENT, REPLACED = "replaced_by IS NULL", "replaced_by NOT NULL"


def having(clause):
    return precondition(lambda self: self.memory.store.facts.where(clause))


class Life(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = TemporaryDirectory()
        self.memory = Memory.open(Path(self.folder.name))
        self.gone = set()

    def teardown(self):
        self.memory.close()
        self.folder.cleanup()

    def pick(self, clause, number):
        facts = self.memory.store.facts.where(clause)
        return facts[number % len(facts)]

    @rule(text=sentences, chat=st.sampled_from("ab"))
    def observe(self, text, chat):
        self.memory.observe(text, chat=chat)

    @rule(text=sentences)
    def add(self, text):
        assert self.memory.add(text) in self.memory.facts()

    @having(CURRENT)
    @rule(number=picks, text=sentences)
    def edit(self, number, text):
        old = self.pick(CURRENT, number)
        assert self.memory.edit(old.id, text).id == self.memory.store.facts.get(old.id).replaced_by

    @having(REPLACED)
    @rule(number=picks)
    def restore(self, number):
        assert self.memory.restore(self.pick(REPLACED, number).id) in self.memory.facts()

    @having(CURRENT)
    @rule(number=picks)
    def unlearn(self, number):
        fact = self.pick(CURRENT, number)
        older = {old.id for old in self.memory.store.facts.replaced_by(fact.id)}
        self.memory.unlearn(fact.id)
        self.gone.add(fact.id)
        assert older <= {current.id for current in self.memory.facts()}

    @having("true")
    @rule(number=picks)
    def forget(self, number):
        fact = self.pick("true", number)
        self.gone |= {version.id for version in self.memory.history(fact.id)}
        self.memory.forget(fact.id)
        assert not any(fact.text.encode() in path.read_bytes() for path in Path(self.folder.name).iterdir())

    @precondition(lambda self: self.memory.chats())
    @rule()
    def forget_chat(self):
        self.memory.forget_chat(self.memory.chats()[0].id)

    @rule()
    def reopen(self):
        facts = self.memory.facts()
        self.memory.close()
        self.memory = Memory.open(Path(self.folder.name))
        assert self.memory.facts() == facts

    @invariant()
    def everything_agrees(self):
        store = self.memory.store
        assert not store.facts.by_id(self.gone)
        assert not store.db.rows("PRAGMA foreign_key_check")
        assert not store.facts.where("NOT indexed") + store.chats.where("NOT indexed")
        for entries, table in ((store.fact_entries, "fact_entries"), (store.passages, "passage_entries")):
            assert entries.consistent()
            ids = json.loads(store.db.value(f"SELECT json_group_array(id) FROM {table}"))
            assert sorted(entries.index.nearest(np.ones(DIMENSIONS, np.float32), 1000)) == sorted(ids)
        assert set(self.memory.search_facts("me", k=1000, rerank=False)) == set(self.memory.facts())


TestLife = Life.TestCase
TestLife.settings = settings(max_examples=8, stateful_step_count=20)
