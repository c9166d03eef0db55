"""Knows a list's items by the file and their place in it, so that nothing made from a forgotten one has to be kept.

A hash of the file would let a guess at one line be tested, given the others. So a file is recognised by the facts that
it brought and that are still here: each must be in its place. Where none is left, its name and length must do.
"""

from collections.abc import Sequence
from contextlib import suppress
from uuid import uuid4

from edge_assistant.errors import StoreError
from edge_assistant.storage.database import Database
from edge_assistant.storage.imports import Arrivals, KnownList, Ledger
from edge_assistant.text import content_words
from edge_assistant.transfer.intake import derived_uid

Wordings = Sequence[str]  # One item: as the file has it, and as it would be kept.


def identify(db: Database, name: str, items: Sequence[Wordings]) -> KnownList:
    """Record a list that is about to be imported, with a uid for each item: the one that it had before, if any."""
    arrivals, ledger, hashed = Arrivals(db), Ledger(db), derived_uid(name)
    lists = ledger.lists()
    earlier = {known.key: _recognised(arrivals, known, hashed, items) for known in lists}
    by_place = {place: uid for uids in earlier.values() for place, uid in (uids or {}).items()}
    by_text = {text.casefold(): uid for uid, text in arrivals.listed_facts()}
    uids = []
    for place, wordings in enumerate(items):
        same_words = [by_text.get(text.casefold()) for text in wordings]
        uids.append(next(filter(None, [*same_words, by_place.get(place)]), uuid4().hex))
        by_text[wordings[-1].casefold()] = uids[-1]  # What is listed twice is forgotten in both places.
    same = (known.key for known in lists if known.name == hashed and len(known.facts) == len(items))
    key = next((key for key in same if earlier[key] is not None), uuid4().hex)
    known = KnownList(key, hashed, uids)
    ledger.keep_list(known)
    return known


def note_export(db: Database, name: str, uids: list[str]) -> None:
    """Record a list that was written, in case it is imported after one of its facts is forgotten."""
    if uids and not db.read_only:
        with suppress(StoreError):  # A full or read-only disk is when an export is needed most.
            Ledger(db).keep_list(KnownList(derived_uid("export", name), derived_uid(name), uids))


def is_wording_of(fact: str, item: Wordings) -> bool:
    """Another release's models may have put the item in the first person where these do not, or the reverse."""

    def stems(text: str) -> set[str]:
        return {word.removesuffix("s").removesuffix("e") for word in content_words(text) - {"user"}}

    return stems(fact) in map(stems, item)


def _recognised(arrivals: Arrivals, known: KnownList, name: str, items: Sequence[Wordings]) -> dict[int, str] | None:
    """The uids that carry over, by place, or None if the items are neither that list nor that list with more added."""
    if len(items) < len(known.facts):
        return None
    present = {}
    for place, uid in enumerate(known.facts):
        if fact := arrivals.fact(uid):
            if not is_wording_of(fact.text, items[place]):
                return None
            present[place] = uid
    is_as_long = len(items) == len(known.facts)
    if not (present or (is_as_long and name == known.name)):
        return None
    # In a longer list, a forgotten last line may have been deleted, and a new one be in its place.
    sure = known.facts if is_as_long else known.facts[: max(present)]
    return present | {place: uid for place, uid in enumerate(sure) if arrivals.fact_is_forgotten(uid)}
