"""Where the user types, with input history, a menu of matching commands, and the way to their own editor."""

import os
import shlex
import subprocess
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.text import Text
from textual import events
from textual.content import Content
from textual.widgets import OptionList, TextArea

from edge_assistant import Command, completions
from edge_assistant.errors import InputError
from edge_assistant.text import printable, whole_characters
from edge_assistant.tui.display import MUTED, plain


class Menu(OptionList, can_focus=False):
    _matches: tuple[Command, ...] = ()

    def offer(self, commands: list[Command]) -> None:
        if tuple(commands) != self._matches:
            self._matches = tuple(commands)
            self.set_options(Content.assemble(plain(f"{c.usage:20}"), plain(c.summary, MUTED)) for c in commands)
            self.highlighted = 0 if commands else None
        self.display = bool(commands)

    @property
    def chosen(self) -> Command | None:
        return self._matches[self.highlighted or 0] if self._matches else None


class Prompt(TextArea):
    """Its keys are handled as they arrive, not by bindings, so that fast typing stays in order."""

    def __init__(self, menu: Menu, send: Callable[[str], bool]) -> None:
        """`send` returns whether it took the text. If not, the text stays."""
        super().__init__(highlight_cursor_line=False, placeholder="Say something, or type / for commands")
        self.cursor_blink = False
        self._menu, self._send = menu, send
        self._earlier: list[str] = []
        self._back = 0  # How many steps into the history the text is.
        self._unsent = ""

    def get_line(self, line_index: int) -> Text:
        return Text(printable(self.document.get_line(line_index)), end="", no_wrap=True)

    def put(self, text: str) -> None:
        self.load_text(text)
        self.move_cursor(self.document.end)

    def set_history(self, earlier: list[str]) -> None:
        if self._back:
            self.put(self._unsent)
        self._earlier, self._back = earlier, 0
        self.history.clear()

    def on_text_area_changed(self) -> None:
        self._offer()

    def _offer(self) -> Command | None:
        recalled = self._back and self.text == self._earlier[-self._back]
        self._menu.offer([] if recalled else completions(self.text[:20]))
        return self._menu.chosen

    def complete(self, *, send: bool) -> None:
        if command := self._offer():
            self.put(f"/{command.name}{' ' * bool(command.argument)}")
            send = send and not command.needs_argument
        if send and (text := self.text).strip() and self._send(text):
            if self._earlier[-1:] != [text]:
                self._earlier.append(text)
            self._back = 0
            self.put("")

    def _recall(self, step: int) -> None:
        if 0 <= self._back + step <= len(self._earlier):
            if not self._back:
                self._unsent = self.text
            self._back += step
            self.put(self._earlier[-self._back] if self._back else self._unsent)

    def on_key(self, event: events.Key) -> None:
        key, at = event.key, self.cursor_location
        if key in ("enter", "tab"):
            self.complete(send=key == "enter")
        elif key in ("ctrl+j", "shift+enter"):
            self.replace("\n", *self.selection, maintain_selection_offset=False)
        elif key in ("up", "down") and self._offer():
            (self._menu.action_cursor_up if key == "up" else self._menu.action_cursor_down)()
        elif key == "up" and self.navigator.is_first_wrapped_line(at):
            self._recall(1)
        elif key == "down" and self._back and self.navigator.is_last_wrapped_line(at):
            self._recall(-1)
        else:
            return
        event.stop()
        event.prevent_default()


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
