"""Forgetting is erasure: finds every text that states a fact, and removes it so that no byte stays in the folder."""

import json
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from edge_assistant.errors import StoreError
from edge_assistant.memory.forgetting_words import MARKER, Wording, folded, gist, gists, keys, marker
from edge_assistant.storage.records import Fact, Message
from edge_assistant.storage.store import Store

BACKUPS_NOTICE = "Backups and exports made before now still hold it."
SALT = "salt:"  # The start of the `meta` keys that hold salts.
_AMONG = "IN (SELECT value FROM json_each(?))"
_TOPIC_CHATS = 20  # A word that turns up in more chats than this is one of the user's topics, however rare elsewhere.
_PAGE = 500
_SHOWN = 20


@dataclass
class Erasure:
    """What forgetting would remove. Making one changes nothing."""

    facts: list[Fact]
    chat_id: int | None = None  # A chat that goes whole.
    messages: list[Message] = field(default_factory=list)  # These go whole.
    prompted: list[Message] = field(default_factory=list)  # These lose only their `previous`.
    titles: dict[int, str] = field(default_factory=dict)  # By chat.
    labels: dict[int, str] = field(default_factory=dict)
    revived: list[Fact] = field(default_factory=list)  # Current again, because what replaced them goes.
    related: list[Fact] = field(default_factory=list)  # These stay, though they hold one of its names or numbers.

    def preview(self) -> list[str]:
        speakers = {"user": "You", "assistant": "Assistant"}
        sections = {
            "Facts to erase": [fact.text for fact in self.facts],
            "Messages to erase": [f"{m.said_at.date()} {speakers[m.role]}: {m.text}" for m in self.messages],
            "Questions to erase": [message.previous or "" for message in self.prompted],
            "Chat titles to erase": [*self.titles.values(), *self.labels.values()],
            "Facts that become current again": [fact.text for fact in self.revived],
            "Facts that share a name or value, and stay": [f"{fact.id}: {fact.text}" for fact in self.related],
        }
        lines = []
        for heading, texts in sections.items():
            lines += [f"{heading} ({len(texts)}):"] if texts else []
            lines += [f"  {_shortened(text)}" for text in texts[:_SHOWN]]
            lines += [f"  and {len(texts) - _SHOWN} more"] if len(texts) > _SHOWN else []
        return [*lines, BACKUPS_NOTICE]


def _shortened(text: str) -> str:
    line = " ".join(text[:400].split())
    return line if len(line) <= 120 else f"{line[:119]}…"


def _ids(records: Iterable[Fact | Message]) -> str:
    return json.dumps([record.id for record in records])


def plan_fact(store: Store, fact_id: int) -> Erasure:
    with store.db.transaction("DEFERRED"):
        facts = store.facts.history(fact_id)
        facts += [version for twin in _twins(store, facts) for version in store.facts.history(twin.id)]
        return _plan(store, list(dict.fromkeys(facts)), None)


def plan_chat(store: Store, chat_id: int) -> Erasure:
    """The chat and what was learned from it. Versions of those facts that came from other chats stay."""
    with store.db.transaction("DEFERRED"):
        store.chats.summary(chat_id)
        return _plan(store, [], chat_id)


def _twins(store: Store, facts: Sequence[Fact]) -> list[Fact]:
    """Facts that say the same as one of these, but were not recognised as repeats."""
    wordings = [Wording(fact.text) for fact in facts]
    return [
        other
        for other in _facts_like(store, wordings)
        if other not in facts and any(wording.keys and wording.keys == keys(other.text) for wording in wordings)
    ]


def _facts_like(store: Store, wordings: Sequence[Wording]) -> list[Fact]:
    ids = [id_ for id_, text in store.db.rows("SELECT id, text FROM facts") if _may_hold(text, wordings)]
    return list(store.facts.by_id(ids).values())


def _may_hold(text: str, wordings: Sequence[Wording]) -> bool:
    text = folded(text)
    return any(wording.may_be_in(text) for wording in wordings)


def _messages_like(store: Store, wordings: Sequence[Wording]) -> Iterator[Message]:
    """Reads every message, because replies and secrets are in no index."""
    last = 0
    sql = f"SELECT id, text, previous FROM messages WHERE id > ? ORDER BY id LIMIT {_PAGE}"
    while wordings and (page := store.db.rows(sql, last)):
        last = page[-1][0]
        ids = [id_ for id_, text, previous in page if _may_hold(f"{text} {previous or ''}", wordings)]
        yield from store.chats.by_id(ids).values()


def _plan(store: Store, facts: Sequence[Fact], chat_id: int | None) -> Erasure:
    learned_in_chat = "message_id IN (SELECT id FROM messages WHERE chat_id = ?)"
    facts = store.facts.where(f"id {_AMONG} OR {learned_in_chat} ORDER BY time, id", _ids(facts), chat_id)
    erasure, wordings = Erasure(facts, chat_id), {fact: Wording(fact.text) for fact in facts}
    others = [fact for fact in _facts_like(store, [*wordings.values()]) if fact not in wordings]
    candidates = list(_messages_like(store, [*wordings.values()]))
    going = {message.id: message for message in store.chats.where("chat_id = ?", chat_id)}
    related: set[Fact] = set()
    for fact, wording in wordings.items():
        for other in others:
            wording.discount(found := wording.found_in(other.text))
            related.update([other] if found & wording.marks else [])
        holding = [m for m in candidates if _may_hold(f"{m.text} {m.previous or ''}", [wording])]
        wording.discount(_topics(wording, holding))
        going |= {message.id: message for message in _stating(store, fact, wording, holding)}
        erasure.prompted += [m for m in holding if m.previous and wording.stated_in(m.previous, "assistant")]
    replies = [store.chats.reply_to(message) for message in going.values() if message.role == "user"]
    going |= {reply.id: reply for reply in replies if reply}
    erasure.messages = sorted(going.values(), key=lambda message: message.id)
    erasure.prompted = [message for message in dict.fromkeys(erasure.prompted) if message.id not in going]
    touched = {message.chat_id for message in erasure.messages}
    for column, names in (("title", erasure.titles), ("label", erasure.labels)):
        for id_, name in store.db.rows(f"SELECT id, {column} FROM chats WHERE {column} NOT NULL"):
            # A title sums its chat up, so there one word of the fact is enough.
            if any(w.found_in(name) if id_ in touched else w.stated_in(name, "user") for w in wordings.values()):
                names[id_] = name
    erasure.revived = [old for old, heir in _heirs(store, facts) if heir is None]
    erasure.related = sorted(related, key=lambda fact: fact.id)
    return erasure


def _topics(wording: Wording, messages: Sequence[Message]) -> list[str]:
    chats = defaultdict(set)
    for message in messages:
        for word in wording.found_in(message.text) if message.role == "user" else ():
            chats[word].add(message.chat_id)
    return [word for word, ids in chats.items() if len(ids) > _TOPIC_CHATS]


def _stating(store: Store, fact: Fact, wording: Wording, candidates: Sequence[Message]) -> Iterator[Message]:
    """The messages that state a fact, by provenance and by content."""
    linked = store.chats.where(
        "id = ? OR id IN (SELECT message_id FROM mentions WHERE fact_id = ?) ORDER BY id DESC", fact.message_id, fact.id
    )
    yield from (message for message in linked if message.role == "user")
    prompted, known_from = {m.id for m in linked}, {m.chat_id: m.id for m in linked}
    for message in candidates:
        earlier = store.chats.before(message)
        before = message.previous or (earlier.text if earlier else "")
        found = wording.found_in(message.text)
        if message.role == "assistant":
            # A value that the question did not supply, in a reply that could see the fact, came from the fact.
            in_view = fact.pinned or known_from.get(message.chat_id, message.id) < message.id
            telling = wording.values if message.id in prompted else wording.marks if in_view else set()
            if (found & telling) - wording.found_in(before) or wording.stated_in(message.text, "assistant", before):
                yield message
        elif wording.stated_in(message.text, "user", before):
            # "My sister lives in Leeds" has every word of "I live in Leeds", and is the source of another fact.
            sources = store.facts.mentioned_in(message.id)
            explained = any(found <= wording.found_in(other.text) for other in sources)
            if not explained or wording.whole in folded(message.text):
                yield message


def _heirs(store: Store, facts: Sequence[Fact]) -> list[tuple[Fact, int | None]]:
    """Each fact that one of these replaced, with the next version that stays, if there is one."""
    going, heirs = {fact.id: fact for fact in facts}, []
    for old in store.facts.where(f"replaced_by {_AMONG} AND id NOT {_AMONG}", _ids(facts), _ids(facts)):
        heir = old.replaced_by
        while heir in going:
            heir = going[heir].replaced_by
        heirs.append((old, heir))
    return heirs


@contextmanager
def erasing(store: Store) -> Iterator[None]:
    """One transaction, after which nothing that was deleted in it is left in any file of ours."""
    db, both = store.db, (store.fact_entries, store.passages)
    db.require_writable()
    with db.lock:
        try:
            with db.transaction("EXCLUSIVE"):  # No other process can load or save an index while its file goes.
                for entries in both:
                    entries.index.discard_file()
                yield
                for entries in both:
                    entries.scrub()
                db.set_meta("erasures", str(store.erasures() + 1))
                for copy in db.copies():
                    copy.unlink()
            # secure_delete misses the stale copies that rows leave behind when they move between pages.
            db.compact()
        finally:
            for entries in both:
                with suppress(StoreError):  # It is only a cache.
                    entries.index.save()


def drop_facts(store: Store, facts: Sequence[Fact]) -> None:
    """Delete facts, mend the chains that they were in, and have passages that quote them made again."""
    for old, heir in _heirs(store, facts):
        store.facts.replace(old.id, heir)
    sources = f"SELECT message_id FROM mentions WHERE fact_id {_AMONG}"
    store.db.rows(f"UPDATE messages SET indexed = 0 WHERE role = 'user' AND id IN ({sources})", _ids(facts))
    store.db.set_meta("reindex", "")
    store.db.rows(f"DELETE FROM passage_entries WHERE owner_id IN ({sources})", _ids(facts))
    store.db.rows(f"DELETE FROM facts WHERE id {_AMONG}", _ids(facts))


def _mark(store: Store, table: str, ids: str) -> None:
    store.db.rows(f"INSERT OR IGNORE INTO forgotten SELECT uid FROM {table} WHERE id {_AMONG}", ids)


def salts(store: Store) -> list[str]:
    """This folder's salt, and those that came with backups, whose markers must go on working."""
    db = store.db
    with db.transaction():
        found = [row[0] for row in db.rows("SELECT value FROM meta WHERE key GLOB ? ORDER BY key", f"{SALT}*")]
        if not found:
            found.append(secrets.token_hex(16))
            db.set_meta(SALT + found[0], found[0])
    return found


def _mark_facts(store: Store, facts: Sequence[Fact]) -> None:
    """By uid, and by words for the lists that have no uids or another program's."""
    _mark(store, "facts", _ids(facts))
    for words in {gist(fact.text) for fact in facts}:
        store.db.rows("INSERT OR IGNORE INTO forgotten VALUES (?)", marker(words, salts(store)[0]))


def was_forgotten(store: Store, fact: str) -> bool:
    """Whether a fact, or one of its clauses, has the words of one that was forgotten."""
    if not store.db.value(f"SELECT 1 FROM forgotten WHERE uid GLOB '{MARKER}*' LIMIT 1"):
        return False
    markers = [marker(words, salt) for salt in salts(store) for words in gists(fact)]
    return bool(store.db.rows(f"SELECT 1 FROM forgotten WHERE uid {_AMONG}", json.dumps(markers)))


def erase(store: Store, erasure: Erasure) -> None:
    db = store.db
    with erasing(store):
        # The same facts, but texts are looked for again: more may have been said since the preview.
        now = _plan(store, erasure.facts, erasure.chat_id)
        _mark_facts(store, now.facts)
        _mark(store, "messages", _ids(now.messages))
        drop_facts(store, now.facts)
        db.rows(f"DELETE FROM messages WHERE id {_AMONG}", _ids(now.messages))
        db.rows(f"UPDATE messages SET previous = NULL WHERE id {_AMONG}", _ids(now.prompted))
        for column, names in (("title", now.titles), ("label", now.labels)):
            db.rows(f"UPDATE chats SET {column} = NULL WHERE id {_AMONG}", json.dumps(list(names)))
        touched = {message.chat_id for message in now.messages}
        emptied = json.dumps([id_ for id_ in touched if not store.chats.messages(id_, last=1)])
        _mark(store, "chats", emptied)
        db.rows(f"DELETE FROM chats WHERE id {_AMONG}", emptied)


def unlearn(store: Store, fact_id: int) -> None:
    """Not an erasure: the message that the fact came from stays."""
    with store.db.transaction():
        fact = store.facts.get(fact_id)
        _mark_facts(store, [fact])
        drop_facts(store, [fact])
