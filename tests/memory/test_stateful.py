"""Whatever is done in whatever order, the tables and the indexes agree, and only what was chosen is erased."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from edge_assistant import Memory, export_file, import_file
from edge_assistant.storage.records import CUT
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
    def drop(self, number):
        fact = self.pick(CURRENT, number)
        older = {old.id for old in self.memory.store.facts.replaced_by(fact.id)}
        self.memory.drop(fact.id)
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

# Each shares words with another, and none says what another says.
NEWS = [
    "I live in Leeds.",
    "My sister lives in Leeds.",
    "My birthday is in March.",
    "I start chemotherapy in March.",
    "I play the oboe.",
    "My neighbour repairs oboes.",
    "My locker is number 41.",
    "I take the 41 bus to work.",
]


class Folder:
    """A data folder, beside a model of it: the sentences that each of its messages must still hold."""

    def __init__(self, memory):
        self.memory = memory
        self.told = {}  # By the message's uid.
        self.chosen = set()  # The sentences that an erasure here listed.

    def texts(self):
        return dict(map(tuple, self.memory.store.db.rows("SELECT uid, text FROM messages")))

    def learn(self, news, at):
        self.memory.observe(" ".join(news), at=at)
        self.told[self.memory.store.db.value("SELECT uid FROM messages ORDER BY id DESC")] = set(news)

    def erase(self, erasure):
        for item in (item for item in erasure.going if item.text.is_message):
            uid = self.memory.store.db.value("SELECT uid FROM messages WHERE id = ?", item.text.id)
            going = {sentence for sentence in NEWS if sentence in item.words}
            self.told[uid] -= going
            self.chosen |= going
        self.memory.erase(erasure)

    def merge(self, other, path):
        """A new message may arrive without a sentence that was erased here, and must bring all its others."""
        before = self.texts()
        export_file(other.memory, path)
        import_file(self.memory, path)
        after = self.texts()
        assert before.items() <= after.items()
        for uid, news in other.told.items():
            if uid in self.told:
                assert after.get(uid) == before.get(uid), "an erased message came back"
            elif news - self.chosen or uid in after:
                self.told[uid] = {one for one in news if one not in self.chosen or one in after.get(uid, "")}

    def check(self):
        texts = self.texts()
        for uid, news in self.told.items():
            assert sorted(texts.get(uid, "").replace(CUT, "").split()) == sorted(" ".join(news).split())


@pytest.mark.parametrize("seed", range(4))
def test_two_folders_lose_only_what_somebody_chose_to_erase(tmp_path, seed):
    chance, start = Random(seed), datetime(2026, 1, 1, tzinfo=UTC)
    with Memory.open(tmp_path / "laptop") as laptop, Memory.open(tmp_path / "desktop") as desktop:
        folders = [Folder(laptop), Folder(desktop)]
        for step in range(30):
            one, other = chance.sample(folders, 2)
            action = chance.choice(["learn", "learn", "learn", "merge", "merge", "fact", "fact", "chat"])
            if action == "merge":
                one.merge(other, tmp_path / f"{step}.jsonl")
            elif action == "fact" and one.memory.facts():
                one.erase(one.memory.plan_forget(chance.choice(one.memory.facts()).id))
            elif action == "chat" and one.memory.chats():
                one.erase(one.memory.plan_forget_chat(chance.choice(one.memory.chats()).id))
            else:
                one.learn(chance.sample(NEWS, chance.choice([1, 1, 2, 3])), start + timedelta(days=step))
            one.check()
