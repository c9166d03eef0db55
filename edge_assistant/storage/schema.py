"""The database's formats, each a migration from the one before. Never edit a released one."""

from sqlite_utils import Database, Migrations

from edge_assistant.storage.words import TOKENIZER, searchable

FORMAT = 2  # Kept as SQLite's `user_version`, by which a release refuses a newer database.
migrations = Migrations("edge-assistant")
# Format 1 kept salted hashes of forgotten facts' words, against which guesses could be tested.
DROP_MARKERS = ["DELETE FROM forgotten WHERE uid GLOB 'words:*'", "DELETE FROM meta WHERE key GLOB 'salt:*'"]


def _search_tables(kind: str, owner: str) -> list[str]:
    """All derived: they can be rebuilt from the facts and messages. `dropped` tells each process what to scrub."""
    return [
        f"""CREATE TABLE {kind}_entries (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            owner_id INTEGER NOT NULL REFERENCES {owner} ON DELETE CASCADE,
            text TEXT NOT NULL,
            vector BLOB NOT NULL)""",
        f"CREATE INDEX {kind}_entries_owner ON {kind}_entries (owner_id)",
        f"""CREATE TABLE {kind}_codes (
            id INTEGER PRIMARY KEY REFERENCES {kind}_entries ON DELETE CASCADE,
            code BLOB NOT NULL)""",
        f"CREATE VIRTUAL TABLE {kind}_words USING fts5(text, tokenize='porter unicode61 remove_diacritics 2')",
        f"CREATE TABLE {kind}_dropped (id INTEGER PRIMARY KEY AUTOINCREMENT, entry_id INTEGER NOT NULL)",
        f"""CREATE TRIGGER {kind}_entries_deleted AFTER DELETE ON {kind}_entries BEGIN
            DELETE FROM {kind}_words WHERE rowid = old.id;
            INSERT INTO {kind}_dropped (entry_id) VALUES (old.id);
        END""",
    ]


_RECORD = "id INTEGER PRIMARY KEY AUTOINCREMENT, uid TEXT NOT NULL UNIQUE, said_at TEXT NOT NULL, time REAL NOT NULL"

_FORMAT_1 = [
    "CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL)",
    # `restore_id` is the restore that brought the import, and for a restore it is its own id.
    f"CREATE TABLE imports ({_RECORD}, source TEXT NOT NULL, restore_id INTEGER REFERENCES imports)",
    f"CREATE TABLE chats ({_RECORD}, label TEXT UNIQUE, title TEXT)",
    f"""CREATE TABLE messages ({_RECORD},
        chat_id INTEGER NOT NULL REFERENCES chats ON DELETE CASCADE,
        role TEXT NOT NULL CHECK (role IN ('user', 'assistant')),
        text TEXT NOT NULL,
        previous TEXT,
        secret INTEGER NOT NULL DEFAULT 0,
        learned INTEGER NOT NULL DEFAULT 0,
        indexed INTEGER NOT NULL DEFAULT 0,
        import_id INTEGER REFERENCES imports)""",
    "CREATE INDEX messages_chat ON messages (chat_id, id)",
    "CREATE INDEX messages_time ON messages (time)",
    "CREATE INDEX messages_unfinished ON messages (id) WHERE role = 'user' AND NOT (learned AND indexed)",
    f"""CREATE TABLE facts ({_RECORD},
        text TEXT NOT NULL,
        dates TEXT NOT NULL DEFAULT '[]',
        message_id INTEGER REFERENCES messages ON DELETE SET NULL,
        replaced_by INTEGER REFERENCES facts ON DELETE SET NULL,
        pinned INTEGER NOT NULL DEFAULT 0,
        indexed INTEGER NOT NULL DEFAULT 0,
        import_id INTEGER REFERENCES imports)""",
    "CREATE INDEX facts_message ON facts (message_id)",
    "CREATE INDEX facts_replaced ON facts (replaced_by, time)",
    "CREATE INDEX facts_pinned ON facts (id) WHERE pinned",
    "CREATE INDEX facts_unfinished ON facts (id) WHERE NOT indexed",
    # A user's message that stated the fact, first or again, or a reply that had it in its prompt.
    """CREATE TABLE mentions (
        message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
        fact_id INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
        PRIMARY KEY (message_id, fact_id)) WITHOUT ROWID""",
    "CREATE INDEX mentions_fact ON mentions (fact_id)",
    # The uids of erased records, so that an import cannot bring them back.
    "CREATE TABLE forgotten (uid TEXT PRIMARY KEY) WITHOUT ROWID",
    *_search_tables("fact", "facts"),
    *_search_tables("passage", "messages"),
]

_FORMAT_2 = [
    # `hidden` holds the character spans of secrets, and is null until they have been looked for. `judged` says that
    # the present judge did so. `overruled` says that the user settled it, and no judge may.
    "ALTER TABLE messages ADD hidden TEXT",
    "ALTER TABLE messages ADD judged INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE messages ADD overruled INTEGER NOT NULL DEFAULT 0",
    # Format 1 knew only that a message held a secret somewhere, which its reply might repeat.
    """UPDATE messages SET secret = 1 WHERE role = 'assistant' AND (SELECT secret FROM messages AS asked
        WHERE asked.chat_id = messages.chat_id AND asked.id < messages.id ORDER BY asked.id DESC LIMIT 1)""",
    """UPDATE messages SET hidden = iif(secret, json_array(json_array(0, length(text))), '[]')
        WHERE learned OR role = 'assistant'""",
    "ALTER TABLE messages DROP secret",
    "CREATE INDEX messages_unjudged ON messages (id) WHERE NOT judged",
    # `own` says that the user worded the fact. The rest are its marks, and `kind` is null until it has them.
    "ALTER TABLE facts ADD own INTEGER NOT NULL DEFAULT 0",
    "UPDATE facts SET own = message_id IS NULL",
    "ALTER TABLE facts ADD kind TEXT",
    *(f"ALTER TABLE facts ADD {mark} TEXT NOT NULL DEFAULT ''" for mark in ("topic", "about")),
    *(f"ALTER TABLE facts ADD {mark} INTEGER NOT NULL DEFAULT 0" for mark in ("heed", "wish", "light", "name")),
    *(f"CREATE INDEX facts_{mark} ON facts (time) WHERE {mark}" for mark in ("heed", "wish", "name")),
    "CREATE INDEX facts_kind ON facts (kind, topic, time)",
    # A message that a reply was given. The facts that it was given are its mentions.
    """CREATE TABLE quotes (
        reply_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
        message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
        PRIMARY KEY (reply_id, message_id)) WITHOUT ROWID""",
    "CREATE INDEX quotes_message ON quotes (message_id)",
    # Those of a reply's mentions that were in every prompt, rather than chosen for it.
    """CREATE TABLE standing (
        reply_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
        fact_id INTEGER NOT NULL REFERENCES facts ON DELETE CASCADE,
        PRIMARY KEY (reply_id, fact_id)) WITHOUT ROWID""",
    "CREATE INDEX standing_fact ON standing (fact_id)",
    # A fact that the user said was wrong, so that its message does not yield it again.
    """CREATE TABLE dropped (
        message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
        text TEXT NOT NULL,
        PRIMARY KEY (message_id, text)) WITHOUT ROWID""",
    # The words of the user's imported messages, until those have passages. They may hold secrets.
    f"CREATE VIRTUAL TABLE unread_words USING fts5(text, tokenize='{TOKENIZER}')",
    "CREATE TRIGGER unread_deleted AFTER DELETE ON messages BEGIN DELETE FROM unread_words WHERE rowid = old.id; END",
    """CREATE TRIGGER unread_read AFTER UPDATE OF text, indexed ON messages WHEN new.indexed OR new.text != old.text
        BEGIN DELETE FROM unread_words WHERE rowid = old.id; END""",
    """INSERT INTO unread_words (rowid, text) SELECT id, searchable(text) FROM messages
        WHERE role = 'user' AND NOT indexed AND import_id NOT NULL""",
    # Format 1 spelled out fewer scripts.
    *(
        f"""REPLACE INTO {kind}_words (rowid, text) SELECT id, searchable(text) FROM {kind}_entries
            WHERE length(CAST(text AS BLOB)) > length(text)"""
        for kind in ("fact", "passage")
    ),
    *DROP_MARKERS,
]


@migrations()
def format_1(db: Database) -> None:
    if not db.table("messages").exists():  # A database of format 1 has no record of its migration.
        for statement in _FORMAT_1:
            db.execute(statement)


@migrations()
def format_2(db: Database) -> None:
    db.register_function(searchable)
    for statement in _FORMAT_2:
        db.execute(statement)
