"""The terminal app."""

import asyncio
import os
import signal
import traceback
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from textual.app import App, SystemCommand
from textual.screen import Screen
from textual.worker import WorkerFailed

from edge_assistant import COMMANDS
from edge_assistant.errors import EdgeAssistantError, InputError
from edge_assistant.paths import home_folder
from edge_assistant.settings import Settings
from edge_assistant.text import printable
from edge_assistant.tui.chat_screen import ChatScreen
from edge_assistant.tui.runner import Runner
from edge_assistant.tui.worker import Start


class ChatApp(App[None]):
    TITLE = "Edge Assistant"
    CSS_PATH = "app.tcss"
    TOOLTIP_DELAY = 1e9  # Never: the tooltip of a Markdown table reads its cell as markup.

    def __init__(self, start: Start) -> None:
        super().__init__()
        theme = Settings.load(start.home).theme
        if theme not in self.available_themes:
            themes = ", ".join(sorted(self.available_themes))
            raise InputError(f"{start.home / 'settings.toml'}: theme must be one of {themes}.")
        self.theme, self.animation_level = theme, "none"
        self.HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (70, "-wide")]
        self.runner = Runner(self, start, lambda message: self.chat.post_message(message))
        self.chat: ChatScreen = ChatScreen(self.runner, private=start.private)
        self.failure: BaseException | None = None

    def get_default_screen(self) -> ChatScreen:
        return self.chat

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if screen is self.chat:
            for command in COMMANDS.values():
                yield SystemCommand(
                    f"/{command.name}", command.summary, partial(self.chat.action_command, command.name)
                )
        yield SystemCommand("Theme", "Try another theme", self.action_change_theme)

    def notify(self, message: str, **options: Any) -> None:
        options["markup"] = False
        super().notify(printable(message), **options)

    def action_help_quit(self) -> None:
        self.notify("Ctrl+Q quits.")

    def _fatal_error(self) -> None:
        """Textual's own report prints locals, which hold chat text."""
        self.failure = self._exception.error if isinstance(self._exception, WorkerFailed) else self._exception
        self.panic()


async def _run(app: ChatApp) -> None:
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, app.exit)
    await app.run_async()


def _hang_up(runner: Runner, *_: object) -> None:
    """The terminal is gone. Textual would wait for ever to write to it, so save the chat and leave directly."""
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    try:
        runner.close()
    finally:
        os._exit(128 + signal.SIGHUP)


def run_app(home: str | Path | None, model: str | None, *, resume: bool, private: bool) -> None:
    app = ChatApp(Start(home_folder(home), model, resume, private))
    with closing(app.runner):
        signal.signal(signal.SIGHUP, partial(_hang_up, app.runner))
        try:
            asyncio.run(_run(app))
        finally:
            signal.signal(signal.SIGHUP, signal.SIG_IGN)  # Only saving is left, and it must finish.
    if isinstance(app.failure, EdgeAssistantError):
        raise app.failure
    if app.failure:  # Its message is left out too, since it may quote the chat.
        frames = "".join(traceback.format_tb(app.failure.__traceback__))
        raise EdgeAssistantError(f"The app crashed with {type(app.failure).__name__}. Please report this:\n{frames}")
