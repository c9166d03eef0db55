"""The main screen: its layout and keys, and the commands that act at once. The rest wait in the runner's queue."""

import os
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, Vertical
from textual.screen import Screen
from textual.widgets import Static

from edge_assistant.errors import InputError
from edge_assistant.tui.chat_list import ChatList
from edge_assistant import COMMANDS, Request, parse
from edge_assistant.tui.dialogs import Sheet
from edge_assistant.tui.display import MUTED, hints, lines, one_line, plain
from edge_assistant.tui.editor import edited
from edge_assistant.tui.memory_list import MemoryList
from edge_assistant.tui.prompt import Menu, Prompt
from edge_assistant.tui.runner import Runner
from edge_assistant.tui.session import Session
from edge_assistant.tui.sheets import help_text, why_text
from edge_assistant.tui.status import Status
from edge_assistant.tui.transcript import Transcript

_QUEUE_SHOWN = 3


class ChatScreen(Screen[None]):
    AUTO_FOCUS = "Prompt"
    BINDINGS: ClassVar[list[BindingType]] = [
        *(Binding(command.key, f"command('{command.name}')") for command in COMMANDS.values() if command.key),
        Binding("escape", "stop"),
        Binding("ctrl+c", "interrupt", priority=True),
        Binding("ctrl+g", "edit"),
        Binding("pageup", "read_back", priority=True),
        Binding("pagedown", "read_on", priority=True),
    ]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.transcript, self.status, self.menu = session, Transcript(), Status(session), Menu()
        self.prompt = Prompt(self.menu, self.submit)
        self.runner = Runner(self, session)
        self._title, self._queue = Static(classes="left"), Static(id="queue")
        self._welcome, self._refusal = Static(id="welcome"), Static(id="refusal")
        self._refused = ""

    def compose(self) -> ComposeResult:
        with Vertical(classes="column"):
            with HorizontalGroup(classes="top"):
                yield self._title
                yield Static(hints(("f1", "help"), ("f2", "memories"), ("f3", "chats")), classes="right")
            yield from (self._welcome, self.transcript, self._queue, self._refusal, self.menu, self.prompt, self.status)

    def on_mount(self) -> None:
        self.show_heading("", None)
        self.status.show("loading")
        self.call_after_refresh(lambda: self.run_worker(self.runner.run()))

    def show_heading(self, title: str, greeting: str | None) -> None:
        private = self.session.private
        self.set_class(private, "-private")
        self._title.update(plain("Edge Assistant", "bold") + plain(f"  {title}", MUTED))
        if private:
            heading, advice = "A private chat", "I recall as usual, and save nothing."
        elif greeting:
            heading, _, advice = greeting.partition(". ")
        else:
            heading, advice = "What's on your mind?", "I remember what you tell me, and it stays on this computer."
        self._welcome.update(lines(plain(heading, "bold"), plain(advice, MUTED)))

    def show_queue(self) -> None:
        texts = [text if name == "say" else f"/{name} {text}" for name, text in self.session.pending]
        if len(texts) > _QUEUE_SHOWN:
            texts[_QUEUE_SHOWN - 1 :] = [f"and {len(texts) - _QUEUE_SHOWN + 1} more"]
        self._queue.update(lines(*(plain("queued  ", "$text-primary") + plain(one_line(t), MUTED) for t in texts)))
        self._queue.display = bool(texts)

    def refuse(self, error: Exception) -> None:
        """Shown above the prompt until the text there changes."""
        self._refused = self.prompt.text
        self._refusal.update(plain(str(error)))
        self._refusal.display = True

    def on_text_area_changed(self) -> None:
        if self.prompt.text != self._refused:
            self._refusal.display = False
        self.draft()

    def draft(self) -> None:
        if self.session.opened and not self.runner.busy:
            try:
                name, text = parse(self.prompt.text) if self.prompt.text.strip() else ("say", "")
            except InputError:
                return
            if name == "say":
                self.session.chat.draft(text)

    def submit(self, text: str) -> bool:
        try:
            request = parse(text)
        except InputError as error:
            self.refuse(error)
            return False
        self.request(request)
        return True

    def action_command(self, name: str) -> None:
        if COMMANDS[name].needs_argument:
            self.prompt.put(f"/{name} {self.prompt.text}")
        else:
            self.request(Request(name))

    def request(self, request: Request) -> None:
        self._refusal.display = False
        if request.name == "help":
            self.app.push_screen(Sheet("Help", help_text()))
        elif request.name == "quit":
            self.app.exit()
        elif request.name in ("memories", "chats", "why", "copy"):
            self._look(request)
        else:
            self.runner.add(request)

    @work
    async def _look(self, request: Request) -> None:
        """These need only the store, so they do not wait for a reply to end."""
        await self.runner.opened.wait()
        last = next((entry for entry in reversed(self.transcript.entries) if entry.reply), None)
        if self.app.screen is not self:
            return
        if request.name == "memories":
            await self.app.push_screen(MemoryList(self.runner, request.argument))
        elif request.name == "chats":
            await self.app.push_screen(ChatList(self.runner, request.argument))
        elif last is None:
            self.refuse(InputError("There is no reply yet."))
        elif request.name == "why":
            await self.app.push_screen(Sheet("Behind the last reply", why_text(self.session.memory, last)))
        else:
            self._copy(last.reply)

    def _copy(self, text: str) -> None:
        """A terminal does not say whether it obeyed, so those known not to are named by their variables."""
        self.app.copy_to_clipboard(text)
        env = os.environ
        if env.get("TERM_PROGRAM") == "Apple_Terminal" or env.get("TERM") == "linux" or "VTE_VERSION" in env:
            self.app.notify("This terminal may not let apps copy. Select with Shift or Fn held.", severity="warning")
        else:
            self.app.notify("Copied. If nothing pastes, allow OSC 52 in your terminal.")

    def action_stop(self) -> None:
        self.runner.stop()

    def action_interrupt(self) -> None:
        if selected := self.get_selected_text() or self.prompt.selected_text:
            self._copy(selected)
            self.clear_selection()
        elif not self.runner.stop():
            self.app.action_help_quit()

    def action_edit(self) -> None:
        failure = None
        with self.app.suspend():  # An error that passed through here would leave the app suspended.
            try:
                self.prompt.put(edited(self.prompt.text))
            except InputError as error:
                failure = error
        if failure:
            self.refuse(failure)

    async def action_read_back(self) -> None:
        await self.transcript.page_back()

    def action_read_on(self) -> None:
        self.transcript.page(1)
