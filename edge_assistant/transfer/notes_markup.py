"""Turns Markdown, as Obsidian, Logseq and people write it, into a tree of plain text."""

import re
from typing import Any

import yaml
from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

# People indent to show what belongs to what, and seldom to mark code.
_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": 60}).enable(["table", "strikethrough"]).disable("code")
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_LONGEST_FRONT_MATTER = 20_000
_PAGE_PROPERTIES = re.compile(r"\s*(?:[\w-]+:: .*(?:\n|\Z))+")
_UNSEEN = re.compile(r"%%.{0,5000}?%%|<!--.{0,5000}?-->|:LOGBOOK:.{0,5000}?:END:", re.DOTALL)
_BOOKKEEPING = re.compile(r"(?m)^[ \t]*(?:id|collapsed|heading|background-color|logseq\.[\w-]+):: .*$")
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"!\[\[[^\[\]]*\]\]|\(\([0-9a-f-]{36}\)\)|\{\{[^{}]*\}\}|\s\^[\w-]+$", ""),  # Embeds and blocks' ids
        (r"#?\[\[(?:[^\[\]|]*\|)?([^\[\]]*)\]\]", r"\1"),
        (r"^\[![\w-]+\][+-]?\s*", ""),  # A callout's kind
        (r"==([^=]+)==", r"\1"),
        (r"<br ?/?>", " "),
        (r"(?<=\w):: ", ": "),
        (r"^(?:\[ \]|TODO|LATER|NOW|DOING|WAITING)\s+", "To do: "),
        (r"^(?:\[[xX]\]|DONE)\s+", "Done: "),
        (r"^(?:\[-\]|CANCELL?ED)\s+", "Cancelled: "),
    )
]
_FULL_LINE = 60  # Characters. A line this long that ends no sentence was wrapped.


def properties(text: str) -> tuple[dict[str, str], str]:
    """A note's front matter, and its text with blank lines in that place."""
    if (match := _FRONT_MATTER.match(text)) and len(match[1]) <= _LONGEST_FRONT_MATTER:
        found = _yaml(match[1])
    elif match := _PAGE_PROPERTIES.match(text):
        found = dict(line.strip().partition(":: ")[::2] for line in match[0].strip().split("\n"))
    else:
        return {}, text
    plain = {key: _rewritten(value) for key, value in found.items()}
    return plain, (_blanked(match) + text[match.end() :] if found else text)


def _yaml(text: str) -> dict[str, str]:
    try:
        found = yaml.load(text, yaml.BaseLoader)  # It makes only strings, lists and mappings.
    except (yaml.YAMLError, RecursionError):
        found = dict(line.partition(": ")[::2] for line in text.split("\n") if ": " in line)
    return {key: _flat(value) for key, value in found.items()} if isinstance(found, dict) else {}


def _flat(value: Any, depth: int = 2) -> str:
    """The depth is bounded, since YAML's aliases can nest without end."""
    if isinstance(value, str) or not depth:
        return value if isinstance(value, str) else ""
    if isinstance(value, dict):
        return ", ".join(f"{key} {_flat(inner, depth - 1)}" for key, inner in value.items())[:_LONGEST_FRONT_MATTER]
    return ", ".join(_flat(inner, depth - 1) for inner in value)[:_LONGEST_FRONT_MATTER]


def tree(text: str) -> SyntaxTreeNode:
    text = _BOOKKEEPING.sub("", _UNSEEN.sub(_blanked, text.replace("\xa0", " ")))
    return SyntaxTreeNode(_PARSER.parse(re.sub(r"(?m)^([ \t]*)[•◦▪–]\s", r"\1- ", text)))


def _blanked(match: re.Match[str]) -> str:
    """Later lines keep their numbers."""
    return "\n" * match[0].count("\n")


def text_lines(block: SyntaxTreeNode, *, is_item: bool = False) -> list[str]:
    """The lines of a paragraph, a heading or a cell, with those that were only wrapped joined again."""
    lines: list[str] = []
    last = ""
    for line in _inline(block).split("\n"):
        if lines and "::" not in line and _runs_on(last, line, is_item):
            lines[-1] += f" {line}"
        else:
            lines.append(line)
        last = line
    return [plain for plain in map(_rewritten, lines) if re.search(r"\w", plain)]


def _runs_on(line: str, following: str, is_item: bool) -> bool:
    if line.endswith(":"):
        return False
    is_open = not line.endswith((".", "!", "?"))
    return is_item or (is_open and (len(line) >= _FULL_LINE or (following[:1].islower() and len(line.split()) > 4)))


def _inline(node: SyntaxTreeNode) -> str:
    inner = "".join(map(_inline, node.children))
    match node.type:
        case "text" | "code_inline":
            return node.content
        case "softbreak" | "hardbreak":
            return "\n"
        case "s" | "image":  # What is struck out no longer holds.
            return ""
    return inner


def _rewritten(line: str) -> str:
    for pattern, replacement in _REWRITES:
        line = pattern.sub(replacement, line)
    return " ".join(line.split())
