"""Reduces a checkpoint's chat template to the fixed text around each turn, so that chatting never runs a template."""

import re
from typing import NoReturn

from jinja2 import TemplateError
from jinja2.ext import Extension
from jinja2.nodes import Node
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment
from tokenizers import Tokenizer

from edge_assistant.errors import ModelError
from edge_assistant.export.generator.checkpoint import Checkpoint
from edge_assistant.export.generator.tokenizer import original_tokenizer, piecewise
from edge_assistant.inference.build_record import Turns

_SLOT, _DATE = "SLOT-FOR-TEXT", "SLOT-FOR-DATE"


def turn_format(checkpoint: Checkpoint) -> Turns:
    try:
        text = _render(checkpoint)
        tokenizer = original_tokenizer(checkpoint)
        tokens = tokenizer.encode(_without_date(text, tokenizer), add_special_tokens=False).ids
        # Decoding spells out the spaces that the original tokenizer adds, which the built one will not.
        text = piecewise(tokenizer).decode(tokens, skip_special_tokens=False)
        before_system, before_first, _, before_user, before_reply = text.split(_SLOT)
    except (TemplateError, TypeError, ValueError) as error:
        raise ModelError(f"The chat template of {checkpoint.source} cannot hold instructions and turns.") from error
    stops = (checkpoint.settings("generation_config.json") or checkpoint.settings("config.json")).get("eos_token_id")
    return Turns(
        before_system=before_system,
        before_first=before_first,
        before_user=before_user,
        before_reply=before_reply,
        stop_ids=[stops] if isinstance(stops, int) else stops or [],
    )


def _template(checkpoint: Checkpoint) -> str:
    file = checkpoint.folder / "chat_template.jinja"
    if file.is_file():
        return file.read_text("utf-8")
    template = checkpoint.settings("tokenizer_config.json").get("chat_template")
    if isinstance(template, list):  # The others are for tools or documents.
        template = next((named["template"] for named in template if named["name"] == "default"), None)
    if not isinstance(template, str):
        raise ModelError(f"{checkpoint.source} has no chat template. Choose the model's Instruct version.")
    return template


def _render(checkpoint: Checkpoint) -> str:
    """A chat of instructions and three turns, with what transformers gives a template."""
    tokens = {
        name: value["content"] if isinstance(value, dict) else value
        for name, value in checkpoint.settings("tokenizer_config.json").items()
        if name.endswith("_token") and value
    }
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols", _GenerationTag]
    )
    return environment.from_string(_template(checkpoint)).render(
        messages=[{"role": role, "content": _SLOT} for role in ("system", "user", "assistant", "user")],
        add_generation_prompt=True,
        enable_thinking=False,
        strftime_now=lambda _: _DATE,
        date_string=_DATE,
        raise_exception=_refuse,
        **tokens,
    )


def _without_date(text: str, tokenizer: Tokenizer) -> str:
    """Take out the line that tells the date. This text is fixed at setup, and each chat is told the date anyway."""
    controls = [re.escape(token.content) for token in tokenizer.get_added_tokens_decoder().values()]
    stretches = re.split(f"({'|'.join([_SLOT, *controls])})", text)
    lines = [line for stretch in stretches for line in stretch.splitlines(keepends=True)]
    return "".join(line for line in lines if _DATE not in line)


def _refuse(reason: str) -> NoReturn:
    raise TemplateError(reason)


class _GenerationTag(Extension):
    """`{% generation %}` marks the assistant's words for training, and changes no text."""

    tags = {"generation"}  # noqa: RUF012  Jinja declares it so.

    def parse(self, parser: Parser) -> list[Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)
