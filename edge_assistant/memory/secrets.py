"""Finding the passwords, codes, keys and identity numbers that a message gives away.

A value counts when its shape alone proves it, or when a cue word names it and it has the shape that the cue calls for.
Every search around a cue has a bounded reach, which keeps long text linear.
"""

import re
from collections.abc import Iterator
from functools import cache

from edge_assistant.memory import secret_patterns as words
from edge_assistant.text import STOP_WORDS

_Span = tuple[int, int]
_REACH = 110
_TOKEN = r"""(?<!\w)["'“‘`]([^"'“”‘’`\n]{3,80})["'”’`](?!\w)|(?:\d{4,12}:(?=\w))?[^\s,;:=()\[\]{}"“”`：，。]+"""
_DIGIT = "(?:zero|oh|one|two|three|four|five|six|seven|eight|nine)"
_GROUPS = (
    r"(?-i:(?!IS|TO|AS)[A-Z]{2} (?=\d\d ))?[*#]?\d++"
    r"(?:(?:[ ./#*-]|, (?=\d\d?\b)| and (?=\d\d?\b))\d++){0,11}(?-i: [A-D]\b)?#?"
)
_NUMBER = rf"(?:{_GROUPS}|{_DIGIT}(?:[ ,-]{{1,2}}{_DIGIT}){{2,11}})(?![\w%]|[-:_@!]\w)"


@cache
def _re(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


def _cues(text: str) -> Iterator[re.Match[str]]:
    for cue in _re(words.CUES).finditer(text):
        if cue.lastgroup != "harmless":
            yield cue


def mentions_secret(text: str) -> bool:
    """Whether the text names a kind of secret, with or without its value."""
    everyday = _re(r"card|visa|mastercard|amex|cc|passport|number|verification|nip|pins")
    return any(cue.lastgroup not in ("lock", "vague") and not everyday.fullmatch(cue[0]) for cue in _cues(text))


def find_secrets(message: str, previous: str | None = None) -> list[str]:
    """The secret values in `message`, as typed and in order. `previous` is what the assistant had just said."""
    spans = [*_by_shape(message), *_by_habit(message)]
    for cue in _cues(message):
        spans += _by_cue(message, cue)
    if previous and not spans:
        spans += _in_answer(message, previous[-300:])
    found, done = [], 0
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        if end > done:
            found.append(message[start:end])
            done = end
    return list(dict.fromkeys(found))


def _by_shape(text: str) -> Iterator[_Span]:
    for match in _re(words.SHAPES).finditer(text):
        yield match.span()
    for source in words.ASSIGNMENTS:
        for match in _re(source).finditer(text):
            value, quoted = match["value"], text[match.start("value") - 1] in "\"'"
            code = not quoted and _re(r"[a-z_.]+$").match(value) and not _re(r"(?-i:[A-Z_]+=)|://|--").match(match[0])
            if not code and not _re(words.PLACEHOLDER).search(value):
                yield match.span("value")
    for match in _re(words.NUMBER_SHAPES).finditer(text):
        value = _re(r"\W").sub("", match[0])
        labelled = _re(words.OTHER_NUMBER + r"\D{0,16}$").search(text[max(0, match.start() - 40) : match.start()])
        if not labelled and {"card": _luhn, "iban": _mod97}.get(match.lastgroup or "", bool)(value):
            yield match.span()


def _luhn(digits: str) -> bool:
    return sum(sum(divmod(int(d) * (1 + i % 2), 10)) for i, d in enumerate(reversed(digits))) % 10 == 0


def _mod97(iban: str) -> bool:
    return iban.isascii() and int("".join(str(int(c, 36)) for c in iban[4:] + iban[:4])) % 97 == 1


def _by_habit(text: str) -> Iterator[_Span]:
    """Wordings that give a secret without naming it."""
    for kind, source in words.UNNAMED:
        for match in _re(source).finditer(text):
            value = match["value"].rstrip(".,?")
            if _fits(kind, value) and (value.isdigit() or len(value) > 5):
                yield match.start("value"), match.start("value") + len(value)
    for match in _re(words.STRIKING).finditer(text):
        before, after = _around(text, match)
        labelled = _re(words.OTHER_NUMBER + r"\D{0,12}$|\b(?:like|as|on|in|my|the|for|e\.g\.|login is) $").search(
            before
        )
        if not labelled and _re(words.SIGNING_IN).search(f"{before} {after}") and _fits("password", match[0]):
            yield match.span()
    if _re(words.WALLET).search(text):
        for colon in _re(r":\s").finditer(text):
            yield from _run(text, colon.end(), 12)


def _around(text: str, match: re.Match[str]) -> tuple[str, str]:
    return text[max(0, match.start() - _REACH) : match.start()], text[match.end() : match.end() + _REACH]


def _fits(kind: str, value: str) -> bool:
    """Whether the value looks like a secret of this kind, wherever it stands."""
    if _re(words.ORDINARY).fullmatch(value) or _re(words.PLACEHOLDER).search(value):
        return False
    if kind == "dial":
        return True
    digits, letters = sum(c.isdigit() for c in value), sum(c.isalpha() for c in value)
    if kind in ("card", "identity"):
        return digits >= (12 if kind == "card" else 4) and len(value) >= 6
    if kind in ("pin", "code", "lock") and _re(_NUMBER).fullmatch(value):
        return not digits or (4 if kind == "pin" else 3) <= digits <= (8 if kind == "lock" else 24)
    if kind == "lock":
        return False
    if kind in ("pin", "code"):
        return digits >= 2 and 4 <= len(value) <= 24
    if not letters:
        return digits >= {"password": 4, "token": 6}.get(kind, 99)
    if kind == "vague":
        return digits > 1 and len(value) >= 8 and " " not in value and (len(value) >= 16 or not value.isalnum())
    ornate = _re(r"\w[!#$%&*@^+~]\w|\w[#$%*@]$|^[$@#!]\w|[a-z]-[a-z]+-[a-z]+-|(?-i:[A-Z]\w*_\w*[a-z])").search(value)
    return len(value) >= (5 if kind == "password" else 7) and bool(digits or ornate)


def _tokens(text: str, start: int, end: int) -> Iterator[_Span]:
    """Candidate values: quoted strings, numbers with their spacing, and words without the punctuation after them."""
    limit = min(len(text), end + 400)
    while (token := _re(_TOKEN).search(text, start, limit)) and token.start() < end:
        first, start = token.span()
        if token[1]:
            yield token.span(1)
        elif (number := _re(_NUMBER).match(text, first, limit)) and number.end() >= first + len(token[0].rstrip(".!?")):
            start = number.end()
            yield first, start
        elif value := token[0].rstrip(".?'’" if _re(r"[^\W\d]").search(token[0]) else ".?!"):
            yield first, first + len(value)


def _by_cue(text: str, cue: re.Match[str]) -> list[_Span]:
    kind = cue.lastgroup or ""
    near = " ".join(_around(text, cue))
    if kind == "pin" and _re(words.ELECTRONICS).search(near):
        return []
    if kind == "phrase":
        part = _re(r" (?:starts|begins) with ([a-z ]{8,80})").match(text, cue.end())
        return [part.span(1)] if part else _word_list(text, cue.end(), 6)
    if kind == "answer":
        return _answers(text, cue.end())
    if kind == "vague" and cue[0].lower().startswith("cod"):
        if _re(words.NOT_A_LOCK).search(near):
            return []
        if not _re(words.CODE_CONTEXT).search(near):
            number = _re(rf"{words.OWNER}{words.IS}(\d{{4,8}}){words.CLAUSE_END}").match(text, cue.end())
            return [number.span(1)] if number else []
        kind = "code"
    found = _after(text, cue, kind)
    if _re("log").match(cue[0]):  # Alone and in lower case, a login is a user name.
        found = [
            (a, b) for a, b in found if "/" in text[cue.end() : a] or not _re("(?-i:[a-z.]+)[0-9]*$").match(text[a:b])
        ]
    if _re("account$").search(cue[0]):  # A short number is the balance.
        found = [(a, b) for a, b in found if b - a >= 8]
    if kind == "password" and not _re("log|cred|pass$|clave|parola").match(cue[0]):  # Those can lead to plain words.
        listed = [span for span in _word_list(text, cue.end(), 3) if not found or span[0] < found[0][0]]
        found += listed or ([] if found else _plain_word(text, cue.end()))
    return found or _before(text, cue, kind)


def _after(text: str, cue: re.Match[str], kind: str) -> list[_Span]:
    found: list[_Span] = []
    if not _re(r"[^a-z\s.,?]|\b" + _DIGIT).search(text, cue.end(), cue.end() + _REACH):
        return found
    for start, end in _tokens(text, cue.end(), cue.end() + _REACH):
        value, gap = text[start:end], text[found[-1][1] if found else cue.end() : start]
        quoted = gap.endswith(tuple("\"'“‘`")) and kind == "password" and _re(words.DIRECT).fullmatch(gap[:-1])
        if not (_fits(kind, value) or (quoted and not _re(words.PLACEHOLDER).search(value))):
            continue
        gap = gap.rstrip("\"'“‘`")
        if _re(words.COUNTED).match(text, end) or _re(words.CHANGE_OF_SUBJECT).search(gap):
            continue
        if found:
            linked = _re(words.ANOTHER).fullmatch(gap)
        elif kind == "lock":
            # A clock time, an airport gate, a house number or a model year.
            other = _re(r"alarm 0?\d\W?[0-5][05]|(?:gate|door|garage) \d{3}|(?:ipad|tablet) (?:20\d\d|\d{3})")
            ends = not other.fullmatch(f"{cue[0]} {value}") and not _re(words.UNIT).match(text, end)
            linked = _re(words.LOCK_LINK).fullmatch(gap) if ends else None
        elif kind == "vague":
            linked = _re(words.DIRECT).fullmatch(gap)
        else:
            year = _re(r"(?:19|20)\d\d").fullmatch(value) and _re(r"\b(?:in|since|from|of|until|for) $").search(gap)
            linked = None if year else _re(words.DIRECT).fullmatch(gap) or _re(words.LINK).search(gap)
        if linked:
            found.append((start, end))
    return found


def _before(text: str, cue: re.Match[str], kind: str) -> list[_Span]:
    if not _re(r"\b(?:my|our|the|his|her) ").search(text, max(0, cue.start() - 50), cue.start()):
        return []
    for start, end in reversed(list(_tokens(text, max(0, cue.start() - 70), cue.start()))):
        if end <= cue.start() and _re(words.BACK_LINK).fullmatch(text, end, cue.start()):
            labelled = _re(words.OTHER_NUMBER + r"\D{0,12}$").search(text[max(0, start - 30) : start])
            if not labelled and _fits(kind, text[start:end]):
                return [(start, end)]
    return []


def _plain_word(text: str, at: int) -> list[_Span]:
    """A password of letters only, which must end its clause and not be something that one says about passwords."""
    match = _re(words.OWNER + words.IS + r"(?P<value>[^\W\d][\w-]{3,60}+)" + words.CLAUSE_END).match(text, at)
    return [match.span("value")] if match and not _is_remark(match["value"]) else []


def _is_remark(word: str) -> bool:
    return word.lower() in STOP_WORDS or bool(_re(words.REMARK).fullmatch(word))


def _word_list(text: str, at: int, least: int) -> list[_Span]:
    """A run of unrelated words, as in a recovery phrase. Prose gives itself away by its small words."""
    lead = _re(words.OWNER + words.IS + "[\"'“]?").match(text, at)
    return _run(text, lead.end(), least) if lead else []


def _run(text: str, at: int, least: int) -> list[_Span]:
    run: list[re.Match[str]] = []
    while len(run) < 25 and (word := _re(r"[, ]{0,3}(\w{2,20})\b(?!['’-])").match(text, at)):
        if word[1].lower() in STOP_WORDS and word[1] not in ("about", "all", "again", "this", "that", "there"):
            break
        run.append(word)
        at = word.end()
    short = len(run) < 6
    if len(run) < least or (short and any(w[0].startswith(",") for w in run)):
        return []
    if short and any(_is_remark(w[1]) and w[1].lower() != "correct" for w in run):
        return []
    return [(run[0].start(1), at)]


def _answers(text: str, at: int) -> list[_Span]:
    """Answers to security questions, which are ordinary words."""
    match = _re(words.SECURITY_ANSWER).match(text, at)
    return [match.span("value")] if match and not _is_remark(match["value"].split()[0]) else []


def _in_answer(message: str, previous: str) -> list[_Span]:
    """A value given bare, because the assistant asked for it."""
    asked = [s for s in _re(r"(?<=[.!?])\s").split(previous) if _re(words.ASKS).search(s)]
    cue = next(_cues(asked[-1]), None) if asked else None
    if not cue:
        return []
    kind, question = cue.lastgroup or "", cue.string
    if _re(words.ABOUT_NOT_FOR).search(question) or (kind == "pin" and _re(words.ELECTRONICS).search(question)):
        return []
    if kind == "phrase":
        lead = _re(r"(?:yes|yeah|sure|ok)\W{1,3}").match(message)
        return _run(message, lead.end() if lead else 0, 6)
    if kind == "vague":
        kind = "code" if cue[0].lower().startswith("cod") and _re(words.CODE_CONTEXT).search(question) else kind
    found = [
        (start, end)
        for start, end in _tokens(message, 0, 60)
        if _fits(kind, message[start:end])
        and _re(words.ANSWER_LEAD).search(message[:start])
        and not _re(words.CHANGE_OF_SUBJECT).search(message[:start])
        and not _re(words.COUNTED).match(message, end)
    ]
    bare = _re(r"\s{0,3}(?:it['’]?s |it is )?([^\W\d][\w-]{3,60})[.!]?\s{0,3}").fullmatch(message)
    wanted = kind in ("password", "answer") and _re(r"\bwhat|\benter\b|\btell me\b").search(question)
    return found or ([bare.span(1)] if bare and wanted and not _is_remark(bare[1]) else [])
