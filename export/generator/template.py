"""Reduces a checkpoint's chat template to the fixed text around each turn, so that chatting never runs a template."""

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from edge_assistant.errors import ModelError
from edge_assistant.export.generator.checkpoint import Checkpoint
from edge_assistant.inference.build_record import Turns

_SLOT = "SLOT-FOR-TEXT"


def turn_format(checkpoint: Checkpoint) -> Turns:
    settings, file = checkpoint.settings("tokenizer_config.json"), checkpoint.folder / "chat_template.jinja"
    template = file.read_text("utf-8") if file.is_file() else settings.get("chat_template")
    if not isinstance(template, str):
        raise ModelError(f"{checkpoint.source} has no chat template. Choose the model's Instruct version.")
    tokens = {
        name: value["content"] if isinstance(value, dict) else value
        for name, value in settings.items()
        if name.endswith("_token") and value
    }
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    messages = [{"role": role, "content": _SLOT} for role in ("system", "user", "assistant", "user")]
    try:
        text = environment.from_string(template).render(
            messages=messages, add_generation_prompt=True, enable_thinking=False, **tokens
        )
        before_system, before_first, _, before_user, before_reply = text.split(_SLOT)
    except (TemplateError, ValueError) as error:
        raise ModelError(f"The chat template of {checkpoint.source} cannot hold instructions and turns.") from error
    stops = (checkpoint.settings("generation_config.json") or checkpoint.settings("config.json")).get("eos_token_id")
    return Turns(
        before_system=before_system,
        before_first=before_first,
        before_user=before_user,
        before_reply=before_reply,
        stop_ids=[stops] if isinstance(stops, int) else stops or [],
    )
