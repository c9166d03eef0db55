"""Finding date phrases, and telling them from names, verbs and habits. `dates` turns them into days."""

import re
import string
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

# Not the calendar module's names, which follow the locale.
_DAYS = "monday|tuesday|wednesday|thursday|friday|saturday|sunday"
_MONTHS = "january|february|march|april|may|june|july|august|september|october|november|december"
_ONES = "one|two|three|four|five|six|seven|eight|nine"
_TEENS = "ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|seventeen|eighteen|nineteen"
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_FIRSTS = "first|second|third|fourth|fifth|sixth|seventh|eighth|ninth"
_TENTHS = "tenth|eleventh|twelfth|thirteenth|fourteenth|fifteenth|sixteenth|seventeenth|eighteenth|nineteenth|twentieth"
DAYS, MONTHS = _DAYS.split("|"), _MONTHS.split("|")
NUMBERS = {
    word: start + step * i
    for words, start, step in [(f"{_ONES}|{_TEENS}", 1, 1), (_TENS, 20, 10), (f"{_FIRSTS}|{_TENTHS}", 1, 1)]
    for i, word in enumerate(words.split("|"))
} | {"thirtieth": 30, "couple": 2}

WEEKDAY = rf"(?:{_DAYS}|mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun)\b"
MONTH = rf"(?:{_MONTHS}|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\b"
SEASON = "(?:spring|summer|autumn|fall|winter)"
TOMORROW = "(?:tomm?orr?ow|tomm?orr?o|tomoz|tmrw?|tmw|2morr?ow?|2mrw)"
YESTERDAY = "(?:yesterday|yesturday|yday)"
YEAR = r"(?:19|20)\d\d\b"
# By month and day. Easter, which moves, is worked out.
FEASTS = {
    "(?:christmas|xmas) eve": (12, 24),
    "(?:christmas|xmas)(?: day)?": (12, 25),
    "boxing day": (12, 26),
    "new year'?s eve": (12, 31),
    "new year(?:'?s(?: day)?)?": (1, 1),
    "valentine'?s day": (2, 14),
    "hallowe'?en": (10, 31),
}
_PART = "(?: (?:morning|afternoon|evening|night))?"
_WHICH = "(?:this coming|this past|this|next|nxt|last)"
_COUNT = rf"(?:\d{{1,4}}|(?:a )?couple(?: of)?|an?|(?:{_TENS})(?:[\s-](?:{_ONES}))?|{_TEENS}|{_ONES})"
_SPAN = rf"(?:(?:about|around|roughly|almost|nearly) )?{_COUNT} (?:day|week|wk|fortnight|month|year|yr|decade)s?"
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?"
_NTH = rf"(?:[0-3]?\d(?:st|nd|rd|th)|(?:(?:twenty|thirty)[\s-])?(?:{_FIRSTS})|{_TENTHS}|thirtieth)"
_OF_YEAR = rf"(?:,? (?:of )?(?:{YEAR}|{_WHICH} year\b))"
_THROUGH = rf"(?:(?:\s?[-–]\s?| to ){_DAY})?"
# At one position the first kind that matches wins.
_KINDS = {
    "numeric": r"\d{4}[-/.]\d\d?[-/.]\d\d?(?:t\d\d:\d\d(?::\d\d)?z?)?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?(?:/\d\d)?",
    "date": rf"(?:(?:{_WHICH} )?{WEEKDAY},? )?(?:(?:the )?(?:{_DAY}{_THROUGH}(?: of)?|{_NTH} of) {MONTH}"
    rf"|{MONTH}\.? (?:{_DAY}{_THROUGH}|the {_NTH})\b){_OF_YEAR}?",
    "nth": rf"(?:(?:{_WHICH} )?{WEEKDAY},? (?:the )?|the )[0-3]?\d(?:st|nd|rd|th)(?: of {_WHICH} month)?",
    "weeks_on": rf"{_COUNT} (?:week|fortnight)s? (?:(?:on|from|ago) )?(?:{WEEKDAY}|today|{TOMORROW}|{YESTERDAY})",
    "years_on": rf"{_COUNT} (?:month|year)s? ago today",
    "offset": rf"{_SPAN} (?:ago|back|from (?:now|today))|in {_SPAN}(?:'?s? time| from (?:now|today))?",
    "near": rf"(?:the )?day (?:after {TOMORROW}|before {YESTERDAY})|(?:{TOMORROW}|{YESTERDAY}){_PART}|today|2day"
    r"|tonight|tonite|2nite|last (?:night|nite)|this (?:morning|afternoon|evening)",
    "feast": rf"(?:{_WHICH} )?(?:{'|'.join(FEASTS)}|easter(?: sunday| monday)?)(?: {YEAR}| {_WHICH} year)?",
    "edge": "(?:the )?end of the (?:week|month|year)",
    "weekday": rf"{_WHICH} week,? (?:on )?{WEEKDAY}|(?:{_WHICH} )?{WEEKDAY}{_PART}(?: (?:of )?{_WHICH} week\b)?",
    "unit": rf"{_WHICH} (?:weekend|wknd|week|wk|month|year|yr)|the (?:weekend|week|month|year) (?:after next"
    rf"|before last)"
    r"|(?:at|on|over) the weekend|the weekend",
    "season": rf"{_WHICH} {SEASON}",
    "month": rf"{MONTH}{_OF_YEAR}|(?:{_WHICH} )?{MONTH}",
    "year": YEAR,
}
_ANY = r"\b(?=\w)(?:" + "|".join(rf"(?P<{kind}>{source})\b" for kind, source in _KINDS.items()) + ")"
_LEADS = {"month": "in", "year": "in", "feast": "(?:at|on|over)"} | dict.fromkeys(
    ("date", "numeric", "nth", "weekday"), "on"
)
_JOINERS = (
    "and|but|or|so|at|in|on|for|to|with|from|after|before|until|till|when|if|because|as|by|i|we|my|our|the|a|an|it|he"
    "|she|they|is|was|which|while|though|then|lol|too|that|about|near|what|how|im|due|this|next|last|instead|now"
    "|w|n|bc|cos|btw|please|any|should|can|will be"
)
# Each is matched from the end of the phrase.
_ENDS = rf"\s*(?:$|[^\w\s]|(?:{_JOINERS})\b)"
_NOT_AFTER = (
    r"\w|'s\b|[-/.:@]\d|\.(?:com|org|net)\b|[@%_/]| (?:mornings|afternoons|evenings|nights|lunchtimes)\b"
    r"| (?:of |in )?(?:every|each) (?:week|month|year)| (?:of the|a|per) (?:week|month|year)\b(?! (?:ago|after|before))"
)
_QUANTITY = r" (?:words|steps|miles|km|k|metres|meters|feet|dollars|euros|pounds|quid|times|people|calories|[ap]m)\b"
_STREET = r"(?: [\w']+){1,3} (?:street|st|road|rd|avenue|ave|lane|drive|way|close|court|boulevard|blvd|place|terrace)\b"
_WEEKDAY_NOUN = r" (?:roast|school|league|prayers?|job|times|paper|service|market|club|night live|addams|best)\b"
_LISTED = r"(?:\s?[-–/&,]\s?| (?:(?:to|through|thru|and|n) )?)"
# Each is matched against the sentence up to the phrase.
_NOT_BEFORE = r"(?:\b(?:every|each|every other|called|named|name is|name's|version|half) |[$£€#@/_=]|\d[.,:-]|\w\.)$"
_OWNED = r"\b(?:the|an?|my|our|your|his|their|its|any|most|per|first|second|third|one) $"
_FEAST = r"\b(?:black|good|cyber|ash|easter|palm|shrove|maundy|super|whit|casual|taco|ruby|pancake|mothering) $"
_MONTH_LEAD = r"\b(?:in|since|until|till?|during|early|late|mid|(?:end|start|beginning|middle|week|as) of)[\s-]$"
_WEAK_LEAD = r"\b(?:by|from|to|for|before|after|through|of|around|between|due|starting) $"
_HABIT = (
    r"\b(?:every|each (?:week|month|year)|usually|always|normally|often|weekly|monthly|yearly|annually|payday|get paid"
    r"|pay (?:my |our |the )?rent|bins? (?:go|day|collection|are)|days? off (?:is|are)|meets)\b"
)
YEARLY = r"\b(?:birthday|bday|b-day|anniversary|born|name day)\b(?! (?:party|dinner|drinks|meal|trip|do|lunch))"
_DURATION = r"(?:n't|\b(?:not|never|first time|best|worst|once|twice|times|can|could|havent|hasnt|aint|how))\b[^,]*$"
_NOWADAYS = (
    r"\b(?:kids|people|youth|society|world|teenagers|technology|to this|even|who i am|where i am) $"
    r"|\bstill (?:use|do|have|live|play|love|speak|wear)\b"
)
_PAST = (
    r"was|were|had|did|wasn'?t|didn'?t|went|got|came|saw|met|left|took|bought|sold|ran|won|lost|broke|began|made|gave"
    r"|flew|drove|fell|found|quit|paid|told|spent|sent|wrote|ate|became|built|caught|swam|rode|threw|tore|spoke|slept"
    r"|sat|brought|taught|sang|stole|woke|felt|heard|(?!\w*eed\b|hundred|naked|wicked|sacred|shed)[a-z]{2,20}ed"
)
_AHEAD = (
    r"will(?: have(?: been)? [a-z]{2,20}| be [a-z]{2,20})?|been (?:invited|summoned|asked)|won't|shall|gonna"
    r"|[a-z]{1,4}'ll|(?:(?:i|we|s?he|they|it)'[mrs]e?|im|am|is|are|be|get|gets|getting?)"
    r"(?: (?:being |getting? )?[a-z]{2,20}ed)?|(?:have|has|[a-z]{1,4}'ve|ive) got"
    r"|(?:have|has) (?:an?|my|to(?: be [a-z]+)?)|due|starts?"
    r"|needs?|wants?|plan(?:s|ned|ning)?|booked|scheduled|supposed to|leaves?|expires?|begins?|ends?|turns?|arrives?"
)
_FOLD = str.maketrans(string.ascii_uppercase + "’\u00a0\t", string.ascii_lowercase + "'  ")  # Keeps every offset.
_REACH = 160  # Characters of context on each side; a bound keeps long text linear.


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compiled on first use, to keep the import quick. A space stands for a short run of them."""
    return re.compile(source.replace(" ", "[ ]{1,3}"))


class Phrase(NamedTuple):
    """`start` and `end` take in a leading "on" or "in"; `words` does not. The strings are lower case."""

    kind: str
    start: int
    end: int
    words: str
    before: str
    after: str

    def has(self, source: str) -> bool:
        return bool(pattern(source).search(self.words))

    def follows(self, source: str) -> bool:
        return bool(pattern(source).search(self.before))

    def precedes(self, source: str) -> bool:
        return bool(pattern(source).match(self.after))

    def is_past(self, past: bool | None = None) -> bool:
        """Direction, from the phrase's own words, else the caller, else the nearest verb."""
        if self.has(r"\b(?:last|past|ago|back)\b") or self.follows(r"\b(?:since|back in) (?:early |late |mid.)?$"):
            return True
        if self.has(r"\b(?:next|nxt|coming)\b"):
            return False
        if past is not None:
            return past
        if self.follows(r"\b(?:for|(?:moved|postponed|pushed|changed|rescheduled|back|forward)\b.{0,30} to) $"):
            return False
        verbs = pattern(rf"\b(?:{_AHEAD}|({_PAST}))\b")
        nearest = verbs.findall(self.before)[-1:] or verbs.findall(self.after)[:1]
        return any(nearest)


def phrases(text: str) -> Iterator[Phrase]:
    folded = text.translate(_FOLD)
    stop = pattern(r"[.!?;]\s|\n")
    taken = 0
    for match in pattern(_ANY).finditer(folded):
        start, end = match.span()
        before = stop.split(folded[max(0, start - _REACH) : start])[-1]
        after = stop.split(folded[end : end + _REACH], 1)[0]
        phrase = Phrase(match.lastgroup or "", start, end, " ".join(match[0].split()), before, after)
        if _is_date(phrase, text[start:end]):
            if phrase.kind in _LEADS and (word := pattern(rf"\b{_LEADS[phrase.kind]} $").search(before)):
                phrase = phrase._replace(start=max(taken, start - len(word[0])))
            taken = end
            yield phrase


def _is_date(p: Phrase, typed: str) -> bool:
    if p.follows(_NOT_BEFORE) or p.precedes(_NOT_AFTER):
        return False
    if p.kind in ("weekday", "unit", "season", "month", "year") and p.follows(_OWNED):
        return False
    anchored = p.has(rf"\b(?:{YEAR}|{_WHICH}\b|\d+/\d+/)") or p.kind in ("near", "offset", "weeks_on", "years_on")
    if not anchored and not p.follows(r"\b(?:since|until|till|from|starting) $"):
        clause = pattern(r",| but ").split(p.before)[-1]
        if pattern(_HABIT).search(clause):
            return False
        if p.kind in ("date", "month", "nth", "numeric", "feast") and (
            pattern(YEARLY).search(clause) or p.precedes(rf" is [^,]{{0,30}}{YEARLY}")
        ):
            return False
    # "The 2 may differ", "this may help", "we march 5 abreast".
    verb = pattern(r"\b(?:may|march|mar)$|^(?:may|march|mar) \d+$").search(typed)
    if verb and not p.precedes(_ENDS) and not p.follows(r"\b(?:on|in|since|until) $"):
        return False
    match p.kind:
        case "numeric":
            led = p.follows(r"\b(?:on|by|until|since|due) $") and p.words != "24/7"
            return (led or not p.has(r"^\d+/\d+$")) and not p.follows(r"\b(?:code|combination|number|ref)(?: is)? $")
        case "date":
            return not (p.has(r"\d$") and p.precedes(_QUANTITY))
        case "nth":
            led = p.follows(r"\b(?:on|by|until|till?|since|from|before|after|for|to|due) $") or p.has(WEEKDAY)
            return led and p.precedes(_ENDS) and not p.precedes(rf" in {MONTH}")
        case "feast":
            led = p.follows(r"\b(?:at|on|over|for|by|until|till?|since|before|after) $")
            return (anchored or led) and p.precedes(_ENDS)
        case "edge":
            return p.follows(r"\b(?:at|by|until|till?|before|for|due|is) $")
        case "offset" if p.has("back$") and (not p.precedes(_ENDS) or p.precedes(" (?:at|in|to|from) ")):
            return False  # "A week back at work".
        case "offset" if p.has("^in "):
            return p.has("time|from") or not (p.follows(_DURATION) or p.precedes(" of "))
        case "offset":
            return not p.follows(r"\b(?:over|than|under|or|least|hundred|hundred and)\s$|\d to $")
        case "near":
            return p.words != "today" or not (p.follows(_NOWADAYS) or p.follows(r"\bused to\b|\b(?:usa|the) $"))
        case "weekday":
            return _is_weekday(p, typed)
        case "unit" if p.has("the weekend$"):
            return p.is_past() or p.follows(r"(?:'m|'re|\b(?:im|am|is|are)) \w+ing\b|'ll\b|\bwill\b|\b(?:until|by) $")
        case "unit" | "season":
            return not p.precedes(" of ")
        case "month":
            name = p.has(r"^(?:april|may|june|august|march|jan|mar|jun|dec|sep)$")
            return anchored or p.follows(_MONTH_LEAD) or (not name and p.follows(_WEAK_LEAD))
        case "year":
            if p.follows(_MONTH_LEAD) or p.follows(rf"\b{SEASON} (?:of )?$"):
                return not p.precedes(_QUANTITY) and (p.precedes(_ENDS) or not p.precedes(_STREET))
            return p.follows(rf"\b(?:before|after|by|from|between|{YEAR} (?:to|and)) $") and p.precedes(_ENDS)
    return True


def _is_weekday(p: Phrase, typed: str) -> bool:
    if p.follows(_FEAST) or p.precedes(_WEEKDAY_NOUN) or p.precedes(" of "):
        return False
    if not p.has(_WHICH) and (p.precedes(_LISTED + WEEKDAY) or p.follows(rf"\b{WEEKDAY}{_LISTED}$")):
        return False  # A run of weekdays is a timetable.
    if p.has(r"\b(?:sat|sun|weds?|mon|thu)\b"):
        led = p.has(rf"^{_WHICH} ") or p.follows(r"\b(?:on|until|till?|by|since) $")
        doubtful = pattern(r"(?:last|this) (?:sat|sun|wed)\b").search(typed) and p.after.strip(" .!?")
        return led and p.precedes(_ENDS) and not doubtful
    return True
