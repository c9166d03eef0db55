"""The main screen: its layout and keys, the commands that act at once, and what it shows of the workers' messages."""

import asyncio
import os
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import HorizontalGroup, Vertical
from textual.screen import Screen
from textual.widgets import Static

from edge_assistant import COMMANDS, Done, Request, parse
from edge_assistant.errors import EdgeAssistantError, InputError
from edge_assistant.tui import messages
from edge_assistant.tui.dialogs import Sheet
from edge_assistant.tui.display import MUTED, hints, lines, one_line, plain
from edge_assistant.tui.lists import ChatList, MemoryList
from edge_assistant.tui.messages import SENTENCES
from edge_assistant.tui.prompt import Menu, Prompt, edited
from edge_assistant.tui.runner import Runner
from edge_assistant.tui.sheets import help_rows, why_rows
from edge_assistant.tui.status import Status
from edge_assistant.tui.transcript import Transcript

_QUEUE_SHOWN = 3


def _as_typed(request: Request) -> str:
    if request.name in SENTENCES:
        return request.argument
    return f"/{request.name}" if request.name == "undo" else f"/{request.name} {request.argument}".rstrip()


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

    def __init__(self, runner: Runner, *, private: bool) -> None:
        super().__init__()
        self._runner, self._private = runner, private
        self.transcript, self._status, self._menu = Transcript(), Status(private=private), Menu()
        self.prompt = Prompt(self._menu, self._submit)
        self._title, self._queue = Static(classes="left"), Static(id="queue")
        self._welcome, self._notice = Static(id="welcome"), Static(id="notice")
        self._noticed = ""  # What the prompt held when the notice came.
        self._waiting: tuple[Request, ...] = ()

    def compose(self) -> ComposeResult:
        with Vertical(classes="column"):
            with HorizontalGroup(classes="top"):
                yield self._title
                yield Static(hints(("f1", "help")), classes="right")
                yield Static(hints(("f2", "memories"), ("f3", "chats")), classes="right wide")
            yield from (self._welcome, self.transcript, self._queue, self._notice)
            yield from (self._menu, self.prompt, self._status)

    def on_mount(self) -> None:
        self._show_title("")
        self._show_welcome(None)
        self.call_after_refresh(lambda: self.run_worker(self._runner.run()))

    def _show_title(self, title: str) -> None:
        self._title.update(plain("Edge Assistant", "bold") + plain(f"  {title}", MUTED))

    def _show_welcome(self, greeting: str | None) -> None:
        self.set_class(self._private, "-private")
        if self._private:
            heading, advice = "A private chat", "I recall as usual, and save nothing."
        elif greeting:
            heading, _, advice = greeting.partition(". ")
        else:
            heading, advice = "What's on your mind?", "I remember what you tell me, and it stays on this computer."
        self._welcome.update(lines(plain(heading, "bold"), plain(advice, MUTED)))

    def _tell(self, text: str, style: str = "$text-warning") -> None:
        """Shown above the prompt until the text there changes."""
        self._noticed = self.prompt.text
        self._notice.update(plain(text, style))
        self._notice.display = True

    def _give_back(self, text: str, advice: str) -> None:
        """What the user has typed since is never overwritten."""
        if self.prompt.text:
            self._tell(f"{advice} Up brings it back.")
        else:
            self.prompt.put(text)
            self._tell(advice)

    async def on_chat_read(self, chat: messages.ChatRead) -> None:
        self._private = chat.private
        self.app.clear_notifications()
        self.prompt.set_history(chat.typed + [text for name, text in self._waiting if name in SENTENCES])
        self._status.show_chat(chat.model, private=chat.private)
        self._show_title(chat.title)
        self._show_welcome(chat.greeting)
        await self.transcript.show(chat.turns)

    def on_title_read(self, message: messages.TitleRead) -> None:
        self._show_title(message.title)

    def on_queue_changed(self, message: messages.QueueChanged) -> None:
        self._waiting = message.waiting
        texts = [one_line(_as_typed(request)) for request in message.waiting]
        if len(texts) > _QUEUE_SHOWN:
            texts[_QUEUE_SHOWN - 1 :] = [f"and {len(texts) - _QUEUE_SHOWN + 1} more"]
        self._queue.update(lines(*(plain("queued  ", "$text-primary") + plain(text, MUTED) for text in texts)))
        self._queue.display = bool(texts)

    async def on_request_began(self, message: messages.RequestBegan) -> None:
        await self.transcript.begin(message.request)

    async def on_event_came(self, message: messages.EventCame) -> None:
        await self.transcript.follow(message.event)
        if isinstance(message.event, Done):
            self._status.show_speed(message.event)

    def on_request_ended(self, message: messages.RequestEnded) -> None:
        had_entry = self.transcript.end(message.undoable, message.error)
        if had_entry or not message.error:
            return
        command = COMMANDS.get(message.request.name)
        if command and command.needs_argument:
            self._give_back(_as_typed(message.request), message.error)
        else:
            self._tell(message.error)

    def on_sentence_returned(self, message: messages.SentenceReturned) -> None:
        self._give_back(message.text, message.advice)

    def on_facts_dropped(self, message: messages.FactsDropped) -> None:
        self.transcript.drop(message.ids)

    async def on_reported(self, message: messages.Reported) -> None:
        await self.transcript.report(message.text)

    def on_warned(self, message: messages.Warned) -> None:
        self._tell(message.text)

    def on_activity_changed(self, message: messages.ActivityChanged) -> None:
        self._status.show_activity(message)

    def on_progressed(self, message: messages.Progressed) -> None:
        self._status.show_progress(message.share)

    def on_backlog_progressed(self, message: messages.BacklogProgressed) -> None:
        self._status.show_backlog(message)

    def on_text_area_changed(self) -> None:
        if self.prompt.text != self._noticed:
            self._notice.display = False
        self._runner.draft(self.prompt.text)

    def _submit(self, text: str) -> bool:
        try:
            request = parse(text)
        except InputError as error:
            self._tell(str(error))
            return False
        self._request(request)
        return True

    def action_command(self, name: str) -> None:
        if COMMANDS[name].needs_argument:
            self.prompt.put(f"/{name} {self.prompt.text}")
        else:
            self._request(Request(name))

    def _request(self, request: Request) -> None:
        self._notice.display = False
        match request.name:
            case "help":
                self.app.push_screen(Sheet("Help", help_rows()))
            case "quit":
                self.app.exit()
            case "memories" | "chats" | "why" | "copy":
                self._look(request)
            case "undo":  # By the time its turn comes, something newer may have been learned.
                self._enqueue(Request("undo", " ".join(str(fact.id) for fact in self.transcript.undoable)))
            case _:
                self._enqueue(request)

    def _enqueue(self, request: Request) -> None:
        self.transcript.anchor()
        self._runner.add(request)

    @work
    async def _look(self, request: Request) -> None:
        """These need only the store, so they do not wait for a reply to end."""
        await self._runner.opened.wait()
        last = self.transcript.last_reply
        if self.app.screen is not self:
            return
        if request.name in ("memories", "chats"):
            browser = MemoryList if request.name == "memories" else ChatList
            await self.app.push_screen(browser(self._runner, request.argument))
        elif last is None:
            self._tell("There is no reply yet.")
        elif request.name == "copy":
            self._copy(last.reply)
        else:
            try:
                rows = await asyncio.to_thread(why_rows, self._runner.worker.memory, last.given)
            except EdgeAssistantError as error:
                self._tell(str(error))
            else:
                await self.app.push_screen(Sheet("Behind the last reply", rows))

    def _copy(self, text: str) -> None:
        """A terminal does not say whether it obeyed, so those known not to are named by their variables."""
        self.app.copy_to_clipboard(text)
        env = os.environ
        if env.get("TERM_PROGRAM") == "Apple_Terminal" or env.get("TERM") == "linux" or "VTE_VERSION" in env:
            self._tell("This terminal may not let apps copy. Select with Shift or Fn held.")
        else:
            self._tell("Copied. If nothing pastes, allow OSC 52 in your terminal.", MUTED)

    def action_stop(self) -> None:
        self._runner.worker.stop()

    def action_interrupt(self) -> None:
        if selected := self.get_selected_text() or self.prompt.selected_text:
            self._copy(selected)
            self.clear_selection()
        elif not self._runner.worker.stop():
            self._tell("Ctrl+Q quits.", MUTED)

    def action_edit(self) -> None:
        with self.app.suspend():  # An error that passed through here would leave the app suspended.
            try:
                self.prompt.put(edited(self.prompt.text))
            except InputError as error:
                self._tell(str(error))

    async def action_read_back(self) -> None:
        await self.transcript.page_back()

    def action_read_on(self) -> None:
        self.transcript.page(1)
