"""The preview that comes before every erasure."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import VerticalScroll
from textual.widgets import OptionList, Static

from edge_assistant.errors import EdgeAssistantError, InputError
from edge_assistant.storage.records import ChatSummary, Fact
from edge_assistant.tui.dialogs import Dialog
from edge_assistant.tui.display import MUTED, lines, one_line, plain

if TYPE_CHECKING:
    from edge_assistant.memory.forgetting import Erasure
    from edge_assistant.api import Memory

_OFFERED = 3


class Target(NamedTuple):
    label: str
    plan: Callable[[], "Erasure"]


def fact_target(memory: "Memory", fact: Fact) -> Target:
    return Target(fact.text, partial(memory.plan_forget, fact.id))


def chat_target(memory: "Memory", chat: ChatSummary) -> Target:
    return Target(f"The whole chat “{chat.title}”", partial(memory.plan_forget_chat, chat.id))


def matching_targets(memory: "Memory", subject: str, chat_id: int | None) -> list[Target]:
    """The best facts, or the latest if there is no subject. Then chats, for what never became a fact."""
    facts = memory.search_facts(subject, _OFFERED) if subject else memory.store.facts.current(last=_OFFERED)[::-1]
    messages = memory.search_messages(subject, 1) if subject else []
    messages += memory.store.chats.messages(chat_id or 0, last=1)
    chats = [memory.store.chats.summary(id_) for id_ in dict.fromkeys(message.chat_id for message in messages)]
    if not facts and not chats:
        raise InputError("I hold no fact to forget, so nothing was erased. To erase a chat, press F3.")
    return [fact_target(memory, fact) for fact in facts] + [chat_target(memory, chat) for chat in chats]


class ForgetDialog(Dialog["Erasure"]):
    """No plain key confirms, because it may open while the user is typing."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+y", "erase"),
        Binding("pageup", "page(-1)", priority=True),
        Binding("pagedown", "page(1)", priority=True),
    ]

    def __init__(self, targets: list[Target]) -> None:
        choose = [("↑↓", "choose")] * (len(targets) > 1)
        super().__init__("Forget", *choose, ("ctrl+y", "erase for good"), ("esc", "keep"))
        self._targets, self._preview = targets, Static()
        self.erasure: Erasure | None = None  # The one on show.

    def body(self) -> ComposeResult:
        yield OptionList(*(plain(one_line(target.label)) for target in self._targets))
        yield VerticalScroll(self._preview, can_focus=False)

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        self.erasure = None
        self._preview.update(plain("Looking for every copy…", MUTED))
        self._plan(self._targets[event.option_index])

    @work(exclusive=True)
    async def _plan(self, target: Target) -> None:
        try:
            erasure = await asyncio.to_thread(target.plan)
        except EdgeAssistantError as error:
            self._preview.update(plain(str(error), "$text-error"))
            return
        self._preview.update(lines(*(plain(line, "" if line.startswith(" ") else MUTED) for line in erasure.preview())))
        self.erasure = erasure

    def action_page(self, pages: int) -> None:
        view = self.query_one(VerticalScroll)
        view.scroll_relative(y=pages * view.size.height)

    def action_erase(self) -> None:
        if self.erasure:
            self.dismiss(self.erasure)
