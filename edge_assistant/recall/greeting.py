"""The line with which a new chat may open. Someone else may see the screen, so it quotes only what is harmless."""

from datetime import datetime, timedelta

from edge_assistant.memory.search import Search
from edge_assistant.memory.specialists import Specialists
from edge_assistant.recall.agenda import due_between
from edge_assistant.recall.finder import Finder
from edge_assistant.storage.records import Fact
from edge_assistant.storage.store import Store

_SOONEST, _LATEST = timedelta(hours=3), timedelta(days=14)
_MESSAGES, _QUOTED = 12, 2
_LONGEST = 100  # Characters
_HARD = 0.3


def opening_line(store: Store, models: Specialists, now: datetime) -> str | None:
    chats = store.chats.list_chats(limit=1)
    if chats and now - chats[0].updated_at < _SOONEST:
        return None
    finder = Finder(store, models, Search(store, models))
    parts = _due_soon(finder, now) or (_last_time(finder, chats[0].id, now) if chats else [])
    return " ".join(["Welcome back.", *parts]) if parts else None


def _due_soon(finder: Finder, now: datetime) -> list[str]:
    """What is not harmless is only counted."""
    today, parts = now.date(), []
    items = due_between(finder, today, today + timedelta(1), now, facts_only=True)
    for name, day in (("Today", today), ("Tomorrow", today + timedelta(1))):
        rows = [due.row for due in items if due.date == day]
        quoted = [f"“{row.dated_text}”" for row in rows if row.fact and _is_harmless(row.fact)][:_QUOTED]
        hidden = len(rows) - len(quoted)
        counted = f"{hidden} {'more ' * bool(quoted)}thing{'s' * (hidden > 1)} in /agenda." if hidden else ""
        parts += [" ".join([f"{name}:", *quoted, counted]).strip()] if rows else []
    return parts


def _last_time(finder: Finder, chat_id: int, now: datetime) -> list[str]:
    said = [one for one in finder.store.chats.messages(chat_id, last=2 * _MESSAGES) if one.role == "user"]
    facts = [fact for fact in finder.store.facts.learned_from(one.id for one in said) if fact.replaced_by is None]
    harmless = [fact for fact in facts if _is_harmless(fact) and timedelta(0) <= now - fact.said_at <= _LATEST]
    if not harmless or any(one.secret for one in said) or any(fact.marks.topic == "health" for fact in facts):
        return []
    # A harmless fact can come from a hard conversation.
    routes = (finder.models.router.route(one.without_secrets) for one in said)
    if any(max(route.flags["sad"], route.flags["danger"]) > _HARD for route in routes):
        return []
    days = (now.date() - harmless[-1].said_at.astimezone(now.tzinfo).date()).days
    when = {0: "Earlier today", 1: "Yesterday"}.get(days, f"{days} days ago")
    return [f"{when} you told me: “{harmless[-1].text}”"]


def _is_harmless(fact: Fact) -> bool:
    """The router's mark alone lets some money troubles through, so the topic must be a light one too."""
    marks = fact.marks
    return marks.light and marks.topic in ("pets", "pastimes") and not marks.heed and len(fact.text) <= _LONGEST
