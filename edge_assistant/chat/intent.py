"""Recognises a request to forget. It must not reach the generator, which would agree and erase nothing."""

import re

_MAX_REQUEST = 600  # Characters
_POLITE = (
    r"(?:(?:please|pls|ok|okay|oh|oops|and|also|now|just|actually|hey|sorry|wait|no|kindly|(?:can|could|would|will) you"
    r"|i(?: want| need| would like|'d like) you to|you (?:can|should|must))[ ,.!]+)*"
)
_FORGET = r"(?:forget|unlearn|stop remembering)"
_TOLD = (
    r"(?:that|what|everything|anything|all|whatever) (?:i(?:'ve| have)? (?:just )?(?:said|told you|mentioned)|you know)"
)
_REQUESTS = [
    re.compile(rf"{_POLITE}{request}", re.I)
    for request in (
        rf"(?:{_FORGET}|(?:do not|don't) remember) (?:that|this)",
        rf"(?:forget|erase|delete) {_TOLD}(?: (?:about|that))?(?: (?P<subject>.+))?",
        rf"{_FORGET} (?:the fact )?that (?P<subject>.+)",
        r"forget (?:all |everything |anything )?about (?!(?:it|that|this)\b)(?P<subject>.+)",
        r"forget (?P<subject>everything|me)",
        rf"{_FORGET} (?P<subject>(?:my|our|i|we|(?:where|when|who|what|how) (?:i|we|my|our))\b.+)",
        r"(?:forget|erase|delete|remove|wipe) (?P<subject>.+) from (?:your )?memor(?:y|ies)",
        r"(?:erase|delete|remove) (?:the|your|that) (?:memory|memories|fact|facts) (?:of|about|that) (?P<subject>.+)",
    )
]
# "Forget my last question" changes the subject, and "forget my keys? Never" is talk.
_NOT_A_REQUEST = re.compile(r"^(?:my (?:last|previous|earlier) (?:question|request)|i asked)\b|\? \w", re.I)
_ENDING = re.compile(r"(?:[ ,.!?]|\b(?:please|thanks|thank you)\b)+$", re.I)


def forget_subject(message: str) -> str | None:
    """What the user asks to have forgotten: "" for the last thing said, and None if this is no such request."""
    if len(message) > _MAX_REQUEST:
        return None
    text = _ENDING.sub("", " ".join(message.replace("’", "'").split()))
    for request in _REQUESTS:
        if match := request.fullmatch(text):
            subject = match.groupdict().get("subject") or ""
            return None if _NOT_A_REQUEST.search(subject) else subject
    return None
