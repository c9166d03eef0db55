"""Hands text to the user's own editor."""

import os
import shlex
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from edge_assistant.errors import InputError
from edge_assistant.text import whole_characters


def edited(text: str) -> str:
    """The file lies in an owner-only folder, which is removed with whatever the editor left in it."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    try:
        with TemporaryDirectory(prefix="edge-assistant-") as folder:
            path = Path(folder, "message.md")
            path.write_text(whole_characters(text), "utf-8")
            subprocess.run([*shlex.split(editor), path], check=True)
            return path.read_text("utf-8", "replace").removesuffix("\n")
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        raise InputError(f"The editor {editor} failed, so the text is unchanged. Check $VISUAL and $EDITOR.") from error
