"""Facts that a request for advice must never be answered without. The reader alone misses too many of them."""

import re

from edge_assistant.storage.records import Fact
from edge_assistant.storage.store import Store

ADVICE = re.compile(r"\b(i|i'm|me|my|we|us|our|ideas?|suggest\w*|recommend\w*|recipes?|should)\b", re.I)
# What the request is about; the words by which to look facts up; and what such a fact must then say.
_NEEDS = [
    (
        r"eat\w*|food|meals?|breakfast|brunch|lunch\w*|dinner|supper|snacks?|desserts?|recipes?|cook|bake|restaurant"
        r"|take-?(away|out)|menu|dish(es)?|picnic|sandwich\w*",
        "allergic allergy intolerant intolerance coeliac celiac gluten lactose vegan vegetarian pescatarian halal"
        " kosher diabetic diabetes diet keto eat",
        r"allerg|intoleran|c(o)?eliac|gluten|lactose|vegan|vegetarian|pescatarian|halal|kosher|diabet|diet|keto"
        r"|(n't|not|never) eat",
    ),
    (
        r"pain\w*|\w*aches?|sore|fever|cough|pills?|tablets?|medic\w+|supplements?|dose|ibuprofen|aspirin|paracetamol",
        "take takes prescribed prescription medication tablets pills mg allergic pregnant asthma ulcer kidney",
        r"\bI take\b|prescri|medicat|tablets|pills|\dmg|\bmg\b|allerg|pregnan|asthma|ulcer|kidney",
    ),
    (
        r"near(by| me| here| (my )?home)|local(ly)?|around here|in my (area|town|city)|day (trip|out)|sights\w*",
        "live living moved based home here",
        r"\b(live|living|based|here) (in|near|just outside)\b|\bmoved to\b|\bhome\b.* is\b",
    ),
]
_OF_THE_USER = re.compile(r"\b(I|we)\b|^(my|our) (home|diet|doctor|allerg|prescri|medic)", re.I)


def needed_facts(request: str, store: Store) -> list[Fact]:
    """At most four for each need that the request touches, the latest first."""
    found: list[Fact] = []
    for topic, words, wording in _NEEDS if ADVICE.search(request) else []:
        if re.search(rf"\b({topic})\b", request, re.I):
            entries = store.fact_entries.fetch(store.fact_entries.matching(words, 40))
            facts = store.facts.by_id(e.owner_id for e in entries if re.search(wording, e.text, re.I)).values()
            own = [fact for fact in facts if fact.replaced_by is None and _OF_THE_USER.search(fact.text)]
            found += sorted(own, key=lambda fact: fact.said_at, reverse=True)[:4]
    return list(dict.fromkeys(found))
