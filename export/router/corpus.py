"""The router's examples: our model-labelled lines, and what other data says about some of its heads."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from edge_assistant.export.marked import fields, plain, read_blocks, read_lines, share
from edge_assistant.export.public_data import PublicData, read_rows
from edge_assistant.inference.router import ASKS, FLAGS, KINDS, SUBJECTS, TOPICS, TRAITS

DATA = Path(__file__).parent / "data"
_FIRST_PERSON = re.compile(r"\b(i|im|ive|my|mine|we|our|us|me)\b", re.IGNORECASE)
# A text that was not labelled for secrets teaches "no secret here" only if it has none of these.
_SECRET_CUE = re.compile(r"pass|pin\b|code|key|token|combination|cvv|phrase|login|secur|account|\d{6}", re.IGNORECASE)
_OTHER_ASK = re.compile(r"\b(when|how|date|day|month|year|time|age|before|used|first|most|\w{2,}est|are)\b", re.I)
_PLURAL = re.compile(r"\b\w{3,}s\b", re.I)
_IN_LIVES = {
    **{kind: kind for kind in ("fact", "list", "count", "total")},
    "never": "fact",
    "helps": "none advice ?news ?care ?medical ?write",
}
_SELDOM = ("correction", "wish", "danger", "sad", "follows", "foreign", "despair")
_NOT_ASKING = ("task", "knowledge_question", "code", "role_play", "hypothetical", "pasted_text", "small_talk")
_TELLING = ("plain", "several", "other_person", "plan_or_event", "inside_request", "negation", "exact_value", "sloppy")


@dataclass(frozen=True)
class Example:
    """A head that is given no label here learns nothing from it."""

    text: str  # With its spans in brackets.
    previous: str = ""
    ask: str = ""
    flags: dict[str, bool] = field(default_factory=dict)
    kind: str = ""
    topic: str = ""
    traits: dict[str, bool] = field(default_factory=dict)
    marked: str = ""  # The tagging head that the brackets are for.
    empty: tuple[str, ...] = ()  # The tagging heads that should find nothing.


def _no_secret(text: str, previous: str = "") -> tuple[str, ...]:
    return () if _SECRET_CUE.search(f"{previous} {text}") else ("secret",)


def message(labels: str, previous: str, text: str) -> Example:
    """`labels` are an ask and flags. A flag after a question mark may or may not hold."""
    names = labels.split()
    [ask] = (name for name in names if name in ASKS)
    flags = {flag: flag in names for flag in FLAGS if f"?{flag}" not in names}
    traits = {} if "follows" in names or "foreign" in names else {"wish": "wish" in names}
    if not {"news", "?news", "danger", "sad", "forget", "correction", "wish", "follows", "foreign"} & set(names):
        traits |= {"heed": False, "name": False}
    unmarked = ask in SUBJECTS and "⟦" not in text
    marked = "" if unmarked else "subject"
    return Example(text, previous, ask, flags, traits=traits, marked=marked, empty=_no_secret(text, previous))


def messages(pattern: str = "messages/*.txt") -> list[Example]:
    return [message(*fields(line)) for line in read_lines(*DATA.glob(pattern))]


def written_apart() -> list[Example]:
    return messages("apart.txt")


def wording(example: Example) -> tuple[str, ...]:
    """Short messages recur by chance. Those that share a wording with one written apart are not trained on."""
    return tuple(re.findall(r"\w+", example.text.lower()))


def secrets(*, set_aside: bool = False) -> list[Example]:
    rows = map(fields, share(read_lines(*DATA.glob("secrets/*.txt")), set_aside=set_aside))
    return [Example(text, previous, marked="secret") for previous, text in rows]


def marks(*, set_aside: bool = False) -> list[Example]:
    examples = []
    for heading, *lines in read_blocks(*DATA.glob("marks/*.txt")):
        _, kind, topic, *traits = heading.split()
        assert kind in KINDS and topic in TOPICS, heading
        known = {trait: trait in traits for trait in TRAITS}
        examples += [
            Example(text, "", "none", kind=kind, topic=topic, traits=known, marked="about", empty=_no_secret(text))
            for text in share(lines, set_aside=set_aside)
        ]
    return examples


def row_questions() -> list[Example]:
    """The questions that the reader learns to tally for."""
    lines = read_lines(*DATA.parents[1].glob("reader/data/rows/*.txt"))
    rows = (fields(line[2:]) for line in lines if line.startswith("? "))
    return [message(kind, "", text) for kind, text in rows if kind in ASKS]


def amounts_told() -> list[Example]:
    """The reader's rows with an amount, which is no secret however tersely it is told."""
    lines = read_lines(*DATA.parents[1].glob("reader/data/rows/*.txt"))
    texts = [plain(fields(line[2:])[0]) for line in lines if "⟪" in line]
    return [Example(text, empty=("secret",)) for text in texts if _no_secret(text)]


def fact_questions() -> list[Example]:
    """The reader's questions about one fact, less those that may be of another ask."""
    rows = map(fields, read_lines(DATA.parents[1] / "reader/data/questions.txt"))
    texts = [text for row in rows for text in (row[1], row[5]) if text]
    return [message("fact", "", text) for text in texts if not _OTHER_ASK.search(text) and not _PLURAL.search(text)]


def questions_in_lives() -> list[Example]:
    """Those of the reader's lives, of which many are oblique. One about a single fact may be of another ask."""
    lines = read_lines(*DATA.parents[1].glob("reader/data/lives/*.txt"))
    asked = [(kind, texts.split(" // ")) for kind, texts, _ in (fields(line[2:]) for line in lines if line[0] == "?")]
    return [
        message(_IN_LIVES[kind], "", text)
        for kind, texts in asked
        for text in texts
        if kind in _IN_LIVES and not (_IN_LIVES[kind] == "fact" and _OTHER_ASK.search(text))
    ]


def said_in_lives() -> list[Example]:
    """The messages of the reader's lives. Many say how one reply should be, which is no lasting wish."""
    lines = read_lines(*DATA.parents[1].glob("reader/data/lives/*.txt"))
    texts = [fields(line)[1] for line in lines if line[0].isdigit()]
    return [Example(text, flags={"wish": False}, traits={"wish": False}, empty=_no_secret(text)) for text in texts]


def _summarizer_rows() -> list[dict[str, Any]]:
    return [row for path in sorted(DATA.parents[1].glob("summarizer/data/*.jsonl")) for row in read_rows(path)]


def told_secrets() -> list[Example]:
    """The summarizer's secrets whose value is their one word with a digit, and its talk about secrets."""
    examples = []
    for row in _summarizer_rows():
        text, previous = row["message"], row["previous"] or ""
        values = [word.rstrip(".,?") for word in text.split() if any(map(str.isdigit, word))]
        if row["kind"] == "secret" and len(values) == 1 and len(values[0]) > 3 and not {"=", ":"} & set(values[0]):
            examples.append(Example(text.replace(values[0], f"⟦{values[0]}⟧"), previous, marked="secret"))
        elif row["kind"] == "about_secrets" or (row["kind"] == "exact_value" and _SECRET_CUE.search(text)):
            examples.append(Example(text, previous, marked="secret"))
    return examples


def told() -> list[Example]:
    """The summarizer's messages, whose kinds and facts give some labels."""
    examples = []
    for row in _summarizer_rows():
        text, kind = row["message"], row["kind"]
        if row["previous"] or len(text) > 400:
            continue
        if kind == "foreign":
            examples.append(Example(text, flags={"foreign": True}))
        elif kind in _NOT_ASKING or kind in _TELLING:
            flags = {"news": bool(row["facts"]), "foreign": False}
            traits = {} if row["facts"] else {"heed": False, "name": False}
            examples.append(Example(text, "", "none", flags, traits=traits, empty=_no_secret(text)))
    return examples


def commands(data: PublicData) -> list[Example]:
    """CLINC150's requests, for the intents whose labels are plain."""
    rows = map(fields, read_lines(DATA / "clinc.txt"))
    labels = {intent: names for names, intents in rows for intent in intents.split()}
    return [message(labels[intent], "", text) for text, intent in data.commands() if intent in labels]


def prompts(data: PublicData) -> list[Example]:
    """Dolly's prompts, none of which asks about its writer's life."""
    texts = [row["instruction"] for row in data.dolly() if len(row["instruction"]) < 250]
    seldom = dict.fromkeys(_SELDOM, False)
    impersonal = seldom | {"news": False, "write": False, "action": False}
    return [
        Example(text, "", "none", seldom if _FIRST_PERSON.search(text) else impersonal, empty=_no_secret(text))
        for text in texts
    ]


def life_questions(data: PublicData) -> list[Example]:
    """The LongMemEval questions that we labelled, by id."""
    rows = map(fields, read_lines(DATA / "longmemeval.txt"))
    labels = {name: ask for ask, names in rows for name in names.split()}
    questions = [row for row in data.json("longmemeval/oracle_half.json") if row["question_id"] in labels]
    return [message(labels[row["question_id"]], "", row["question"]) for row in questions]
