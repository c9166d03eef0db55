"""The database's formats. Migration N takes a database from `user_version` N - 1 to N. Never edit a released one."""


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

MIGRATIONS = [
    [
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
]
