"""Markdown in which nothing is hidden: HTML, entities and link targets show as written, and line breaks stay."""

from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from textual.widgets import Markdown

from edge_assistant.text import printable


def _adjust(state: StateCore) -> None:
    for token in state.tokens:
        if token.type in ("fence", "code_block"):
            token.info = next(iter(token.info.split()), "text")  # Guessing a language imports every lexer.
        for child in token.children or ():
            if child.type == "softbreak":
                child.type = "hardbreak"


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
    parser.disable(["autolink", "entity", "image", "link", "reference"])
    parser.core.ruler.push("adjust", _adjust)
    return parser


_PARSER = _parser()


class Reply(Markdown):
    def __init__(self, text: str) -> None:
        super().__init__(printable(text), parser_factory=lambda: _PARSER, open_links=False)

    async def show(self, text: str) -> None:
        """Only the last block is parsed again when the text has merely grown."""
        text = printable(text)
        if not text.startswith(self.source):
            await self.update("")
        if text != self.source:
            await self.append(text[len(self.source) :])
