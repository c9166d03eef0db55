"""A saved chat read back: as turns for a front end to show, and as exchanges for the generator to take up."""

from collections.abc import Sequence

from edge_assistant.chat.events import Done, Learned, Recalled, Text, Turn
from edge_assistant.chat.prompt import Exchange
from edge_assistant.recall.evidence import Row
from edge_assistant.storage.records import Message
from edge_assistant.storage.store import Store

_RESUMED = 2400  # Characters of a resumed chat that the generator is given. Without a bookmark, they take seconds.


def saved_turns(store: Store, chat_id: int, *, last: int = -1) -> list[Turn]:
    """`last` counts messages. A reply whose message was erased is a turn without text."""
    turns: list[Turn] = []
    with store.db.transaction("DEFERRED"):
        for message in store.chats.messages(chat_id, last=last):
            if message.role == "user":
                learned = Learned(tuple(store.facts.learned_from([message.id])))
                turns.append(Turn(message.text, message.said_at, lesson=learned, done=Done()))
                continue
            if not turns or turns[-1].reply:
                turns.append(Turn("", message.said_at, done=Done()))
            turns[-1] = turns[-1].after(_given(store, message)).after(Text(message.text))
    return turns


def _given(store: Store, reply: Message) -> Recalled:
    facts, standing = store.facts.mentioned_in(reply.id), store.chats.standing_in(reply.id)
    chosen = [Row.of_fact(fact) for fact in facts if fact.id not in standing]
    messages = map(Row.of_message, store.chats.quoted_in(reply.id))
    pinned = [Row.of_fact(fact) for fact in facts if fact.id in standing and fact.pinned]
    background = [Row.of_fact(fact) for fact in facts if fact.id in standing and not fact.pinned]
    return Recalled((*chosen, *messages), tuple(pinned), tuple(background))


def followed(held: Sequence[Exchange], earlier: Sequence[tuple[str, str]]) -> list[Exchange]:
    """Exchanges for these messages and replies. Held ones keep their notes, so that the cache stays valid."""
    known = {exchange.shown: exchange for exchange in held}
    pairs = [(said, reply.strip()) for said, reply in earlier]
    # Whatever comes before the first one held was dropped for want of room.
    first = next((number for number, pair in enumerate(pairs) if held and pair == held[0].shown), 0)
    return [known.get(pair) or Exchange(*pair, shown=pair) for pair in pairs[first:]]


def resumed(messages: list[Message]) -> list[Exchange]:
    """The latest exchanges among these messages, without their secrets."""
    exchanges: list[Exchange] = []
    for message in messages:
        text = message.without_secrets
        if message.role == "user":
            exchanges.append(Exchange(text))
        elif exchanges and not exchanges[-1].reply:
            said = exchanges[-1].said
            exchanges[-1] = Exchange(said[: _RESUMED // 2], text[:_RESUMED], shown=(said, text.strip()))
    return ending([exchange for exchange in exchanges if exchange.said and exchange.reply])


def ending(exchanges: Sequence[Exchange]) -> list[Exchange]:
    """As many of the last ones as a resumed chat takes up."""
    kept = list(exchanges)
    while len(kept) > 1 and length(kept) > _RESUMED:
        del kept[0]
    return kept


def length(exchanges: Sequence[Exchange]) -> int:
    return sum(len(exchange.said + exchange.reply) for exchange in exchanges)
