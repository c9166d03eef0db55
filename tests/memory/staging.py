"""Puts chosen messages, replies and facts in a store, so that a test does not depend on what is learned."""

import json
from datetime import UTC, datetime

AT = datetime(2026, 3, 1, tzinfo=UTC)


def said(memory, text, *facts, chat=None, previous=None, secret=None):
    """Stores a message as having stated exactly these facts, whatever the models would make of it."""
    store = memory.store
    message = store.chats.add_message(chat, "user", text, AT, previous=previous)
    stated = [store.facts.add(fact, AT, [], message.id) for fact in facts]
    for fact in stated:
        store.facts.mention(message.id, fact.id)
    store.db.update("messages", message.id, learned=True)
    hide(memory, message, secret)
    memory.catch_up()
    return stated[0] if stated else store.chats.get(message.id)


def replied(memory, text, *, facts=(), quoted=(), secret=None):
    """Stores a reply to the last message."""
    asked = memory.store.chats.where("true ORDER BY id DESC LIMIT 1")[0]
    reply = memory.store.chats.put_reply(asked, text, [fact.id for fact in facts], [one.id for one in quoted])
    hide(memory, reply, secret)
    return reply


def hide(memory, message, secret):
    start = message.text.index(secret or "")
    spans = [(start, start + len(secret))] if secret else []
    memory.store.db.update("messages", message.id, hidden=json.dumps(spans), judged=True)


def transcript(memory):
    return [message.text for message in memory.store.chats.where("true ORDER BY id")]
