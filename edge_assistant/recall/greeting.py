"""An opening line that picks up the last chat. It uses no model, and says nothing unless that is plainly harmless."""

import re
from datetime import datetime, timedelta

from edge_assistant.memory.specialists import Specialists
from edge_assistant.storage.store import Store

_SOONEST, _LATEST = timedelta(hours=3), timedelta(days=14)
_TOPIC_WORDS = """
    dog puppy greyhound labrador terrier spaniel collie beagle cat kitten rabbit hamster parrot guitar piano violin
    cello drums ukulele choir band chess pottery painting drawing knitting sewing crochet woodworking photography
    baking cooking bread sourdough cake pasta garden gardening allotment tomatoes herbs roses hiking camping climbing
    cycling sailing surfing skiing tennis badminton football marathon birdwatching novel book podcast trip holiday
    vacation spanish french german italian japanese portuguese korean mandarin python rust
"""
_PLAIN_WORDS = """
    i i'm i've we we're we've my our a an the and to for on in at of with some how am are is have has her his its name
    named called just recently new first little own really love enjoy like play playing started starting start joined
    took taking take up learn learning adopted got making made make bake baked cook grow growing planted planting
    writing reading planning going go went training run running practising practicing working lessons class classes
    club today yesterday tomorrow this next last every week weekend weekends month spring summer autumn winter
"""
_TOPICS, _PLAIN = frozenset(_TOPIC_WORDS.split()), frozenset(_PLAIN_WORDS.split())
_NAME = re.compile(r"\b(named|called|name is|trip to|holiday in|vacation in) [A-Z]\w+")
# A harmless fact can come from a hard conversation.
_HARD = re.compile(
    r"\b(die[ds]?|dying|dead|death|passed|funeral|grie[fv]\w*|loss|lost|miss(ing)?|put (\w+ )?(down|to sleep)|ashes"
    r"|sad|lonely|ill|illness|sick\w*|vet|hospi\w+|doctor|diagnos\w+|cancer|chemo\w*|surgery|therap\w+|depress\w+"
    r"|anxi\w+|pain|injur\w+|medic\w+|stroke|rehab|sober|suicid\w+|miscarr\w+|pregnan\w+|debts?|loan|money|afford"
    r"|salary|bankrupt\w*|fired|laid off|redundan\w+|divorc\w+|br(oke|eak(ing)?)[ -]?up|split|separat\w+|left me|ex"
    r"|affair|abus\w+|lawyer|solicitor|court|police|arrest\w*|custody|sued|prison|evict\w+)\b",
    re.I,
)


def is_harmless(fact: str) -> bool:
    """True only for a pastime, pet or trip, told entirely in words that are known to be safe."""
    words = set(re.findall(r"[\w']+", _NAME.sub(r"\1", fact).lower().replace("’", "'")))
    return len(fact) <= 100 and bool(words & _TOPICS) and words <= _TOPICS | _PLAIN


def opening_line(store: Store, models: Specialists, now: datetime) -> str | None:
    chats = store.chats.list_chats(limit=1)
    if not chats or not _SOONEST <= now - chats[0].updated_at <= _LATEST:
        return None
    said = [message for message in store.chats.messages(chats[0].id, last=40) if message.role == "user"]
    recent = store.facts.current(last=20)
    texts = [message.text for message in said] + [fact.text for fact in recent]
    if any(message.secret for message in said) or any(map(_HARD.search, texts)):
        return None
    ids = {message.id for message in said}
    for fact in reversed(recent):
        if fact.message_id in ids and now - fact.said_at <= _LATEST and is_harmless(fact.text):
            days = (now.date() - fact.said_at.astimezone(now.tzinfo).date()).days
            when = {0: "Earlier today", 1: "Yesterday"}.get(days, f"{days} days ago")
            return f"Welcome back. {when} you told me: “{fact.text}”"
    return None
