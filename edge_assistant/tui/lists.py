"""The memory screen, where facts are edited, pinned and dropped, and the chat list, where chats are resumed."""

import asyncio
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

import edge_assistant
from edge_assistant import ChatSummary, Fact, Request
from edge_assistant.tui.browser import RELATED, Browser
from edge_assistant.tui.dialogs import Choice
from edge_assistant.tui.display import MUTED, Labelled, counted, day, labelled, one_line, plain, unlabelled

if TYPE_CHECKING:
    from edge_assistant import Way

_VERSIONS_SHOWN = 30
_WORDS = 12  # Of a search.


class MemoryList(Browser[Fact]):
    HEADING = "Memories"
    KEYS = (("enter", "edit"), ("ctrl+s", "pin"), ("ctrl+t", "drop"))
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "pin"), Binding("ctrl+t", "drop")]

    def find(self, query: str, limit: int) -> tuple[list[Fact], list[Fact]]:
        found = self.memory.facts_holding(query.split()[:_WORDS], limit)
        if not query:
            return list(dict.fromkeys([*self.memory.pinned(), *found])), []
        return found, self.memory.search_facts(query, RELATED, rerank=False) if len(found) < limit else []

    def total(self) -> str:
        return counted(self.memory.count_facts(), "fact")

    def row(self, item: Fact, style: str) -> Content:
        pin = plain("★ " * item.pinned, "$text-accent")
        return plain(f"{day(item.said_at):>11}  ", MUTED) + pin + plain(one_line(item.text), style)

    def details(self, item: Fact) -> list[Labelled]:
        source = "Written directly, not learned from a message."
        if message := self.memory.message(item.message_id):
            source = f"{day(message.said_at)}, {message.said_at:%H:%M}: “{one_line(message.without_secrets, 400)}”"
        rows = [unlabelled(item.text, "bold"), labelled("source  ", "$text-primary", source)]
        if item.pinned:
            rows.append(labelled("pinned  ", "$text-accent", "It is in every chat's prompt."))
        earlier = [old for old in reversed(self.memory.history(item.id)) if old.id != item.id][:_VERSIONS_SHOWN]
        return rows + [labelled("before  ", "$text-warning", f"{day(old.said_at)}: {old.text}") for old in earlier]

    def way_to_forget(self, item: Fact) -> "Way":
        return edge_assistant.Way(item.text, partial(self.memory.plan_forget, item.id))

    async def choose(self, item: Fact) -> None:
        advice = "The old wording stays in its history."
        if new := await self.reword("Edit", advice, item.text, partial(self.memory.edit, item.id)):
            self.search(follow=lambda fact: fact.id == new.id)

    def action_pin(self) -> None:
        self.act(self._pin)

    async def _pin(self, item: Fact) -> None:
        self.runner.worker.session.check_writable()
        await asyncio.to_thread(self.memory.pin, item.id, not item.pinned)
        self.search(follow=lambda fact: fact.id == item.id)

    def action_drop(self) -> None:
        self.act(self._drop)

    async def _drop(self, item: Fact) -> None:
        self.runner.worker.session.check_writable()
        advice = f"{item.text}\n\nWhat you wrote stays, and any fact that this one replaced comes back."
        if await self.app.push_screen_wait(Choice("Drop a wrong fact", advice, ["Drop it", "Keep it"])) == "Drop it":
            await asyncio.to_thread(self.runner.worker.drop, item.id)
            self.search()


class ChatList(Browser[ChatSummary]):
    HEADING = "Chats"
    KEYS = (("enter", "resume"), ("ctrl+r", "rename"))
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+r", "rename")]

    def find(self, query: str, limit: int) -> tuple[list[ChatSummary], list[ChatSummary]]:
        if not query:
            return self.memory.chats(limit=limit), []
        found = self.memory.chats_holding(query.split()[:_WORDS], limit)
        near = self.memory.search_messages(query, RELATED, rerank=False) if len(found) < limit else []
        return found, [self.memory.chat(id_) for id_ in dict.fromkeys(message.chat_id for message in near)]

    def total(self) -> str:
        return counted(self.memory.count_chats(), "chat")

    def row(self, item: ChatSummary, style: str) -> Content:
        return plain(f"{day(item.updated_at):>11}  ", MUTED) + plain(item.title, style)

    def details(self, item: ChatSummary) -> list[Labelled]:
        started = f"{counted(item.messages, 'message')} since {day(item.started_at)}, {item.started_at:%H:%M}"
        rows = [unlabelled(started, "bold")]
        for message in self.memory.messages(item.id, last=4):
            speaker = "you    " if message.role == "user" else "reply  "
            rows.append(labelled(speaker, "$text-primary", one_line(message.without_secrets, 160) or "…"))
        return rows

    def way_to_forget(self, item: ChatSummary) -> "Way":
        return edge_assistant.Way(f"The whole chat “{item.title}”", partial(self.memory.plan_forget_chat, item.id))

    async def choose(self, item: ChatSummary) -> None:
        self.runner.add(Request("resume", str(item.id)))
        self.dismiss()

    def action_rename(self) -> None:
        self.act(self._rename)

    async def _rename(self, item: ChatSummary) -> None:
        await self.reword("Rename", "Give the chat a title.", item.title, partial(self.runner.worker.rename, item.id))
        self.search(follow=lambda chat: chat.id == item.id)
