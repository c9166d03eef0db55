"""What the generator may not write in one reply. Being told not to does little for a small model."""

from itertools import product

from edge_assistant.recall.evidence import Evidence
from edge_assistant.recall.intent import Intent
from edge_assistant.recall.links import proper_names
from edge_assistant.text import content_words

_PREAMBLES = ("Based", " recalled", " recall")
_RECITALS = ("Based", "Given", "Considering", " earlier", " previous")  # It would go through the memories one by one.
_DENIALS = (" haven", " didn")  # As in "You haven't told me", which a small generator says even beside the answer.
_NOT_IN_WARNINGS = (" safe", " safely", " Safe", "Safe", " harmless", " earlier")
_DISCLAIMER = "As"  # With no space before it, as in "As an AI, I cannot".
_QUOTES = ('"', "“")  # Told how to reply, it may put that reply in quotes, and then every later one.
_GREETINGS = ("Hello", "Hi", "Hey")
_SALUTATIONS = (*_GREETINGS, "Dear")


def words(intent: Intent, evidence: Evidence) -> tuple[str, ...]:
    # In prose, it would make up tags like the prompt's.
    is_prose = "wish" in intent.flags or evidence.purpose == "answer" or bool(evidence.memories)
    return (*_beside_memories(intent, evidence), *["<"] * is_prose, *[_DISCLAIMER] * ("foreign" not in intent.flags))


def _beside_memories(intent: Intent, evidence: Evidence) -> tuple[str, ...]:
    if evidence.heed and not evidence.urgent:
        return _NOT_IN_WARNINGS
    if evidence.purpose == "answer":
        return (*_PREAMBLES, *_DENIALS) if evidence.answer else _PREAMBLES
    if not evidence.rows:
        return ()
    is_care = "care" in intent.flags and evidence.purpose in ("advise", "consider")
    return (*_RECITALS, *_NOT_IN_WARNINGS) if is_care else _RECITALS  # Care may have passed over a condition.


def pairs(intent: Intent, evidence: Evidence) -> tuple[tuple[str, str], ...]:
    """Each is a word, or "" for the start of the reply, and what may not come next.

    "Dear [Name]" is allowed, since the generator would otherwise make a name up.
    """
    if evidence.purpose == "write":
        return tuple(product(_SALUTATIONS, _own_names(intent, evidence)))
    if "news" in intent.flags:  # It would greet the user in place of an answer.
        return tuple(product([""], (*_QUOTES, *_GREETINGS)))
    return tuple(product([""], _QUOTES)) if evidence.purpose else ()


def _own_names(intent: Intent, evidence: Evidence) -> list[str]:
    """It may address a letter to the one name that it is sure of. Only a name's first token can be banned."""
    named = [row for row in evidence.rows if row.fact and row.fact.marks.name]
    own = {name for row in named for name in proper_names(row.text)}
    told = " ".join([intent.text, *(row.text for row in evidence.rows)])
    initials = {word[0].lower() for word in told.split() if word.istitle() and not own & content_words(word)}
    return [f" {name.title()}" for name in sorted(own) if name[0] not in initials]
