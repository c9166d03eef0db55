"""The memory screen: search facts, see where each came from, and edit, pin or forget it."""

import asyncio
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from edge_assistant.errors import InputError
from edge_assistant.storage.records import Fact
from edge_assistant.tui.browser import RELATED, Browser, holding
from edge_assistant.tui.dialogs import Question
from edge_assistant.tui.display import MUTED, counted, day, lines, one_line, plain
from edge_assistant.tui.forget import Target, fact_target

_VERSIONS_SHOWN = 30


class MemoryList(Browser[Fact]):
    HEADING = "Memories"
    KEYS = (("enter", "edit"), ("ctrl+s", "pin"))
    BINDINGS: ClassVar[list[BindingType]] = [Binding("ctrl+s", "pin")]

    def find(self, query: str, limit: int) -> tuple[list[Fact], list[Fact]]:
        facts, (condition, words) = self.memory.store.facts, holding("text", query)
        found = facts.where(f"replaced_by IS NULL AND {condition} ORDER BY time DESC, id DESC LIMIT ?", *words, limit)
        if not query:
            return list(dict.fromkeys([*facts.pinned(), *found])), []
        return found, self.memory.search_facts(query, RELATED, rerank=False) if len(found) < limit else []

    def total(self) -> str:
        return counted(self.memory.store.db.value("SELECT count(*) FROM facts WHERE replaced_by IS NULL"), "fact")

    def row(self, item: Fact, style: str) -> Content:
        pin = plain("★ " * item.pinned, "$text-accent")
        return plain(f"{day(item.said_at):>11}  ", MUTED) + pin + plain(one_line(item.text), style)

    def details(self, item: Fact) -> Content:
        rows = [plain(item.text, "bold")]
        source = "Written directly, not learned from a message."
        for message in self.memory.store.chats.where("id = ?", item.message_id):
            said = "a message that holds a secret" if message.secret else f"“{one_line(message.text, 400)}”"
            source = f"{day(message.said_at)}, {message.said_at:%H:%M}: {said}"
        rows.append(plain("source  ", "$text-primary") + plain(source, MUTED))
        if item.pinned:
            rows.append(plain("pinned  ", "$text-accent") + plain("It is in every chat's prompt.", MUTED))
        for old in self.memory.history(item.id)[::-1][:_VERSIONS_SHOWN]:
            if old.id != item.id:
                rows.append(plain("before  ", "$text-warning") + plain(f"{day(old.said_at)}: {old.text}", MUTED))
        return lines(*rows)

    def target(self, item: Fact) -> Target:
        return fact_target(self.memory, item)

    async def choose(self, item: Fact) -> None:
        self.runner.session.check_writable()
        text, advice = item.text, "The old wording stays in its history."
        while True:
            answer = await self.app.push_screen_wait(Question("Edit", advice, text))
            if answer is None or (text := answer) == item.text:
                return
            try:
                new = await asyncio.to_thread(self.memory.edit, item.id, text)
            except InputError as error:
                advice = str(error)
                continue
            self.search(follow=new.__eq__)
            return

    def action_pin(self) -> None:
        self.act(self._pin)

    async def _pin(self, item: Fact) -> None:
        self.runner.session.check_writable()
        await asyncio.to_thread(self.memory.pin, item.id, not item.pinned)
        self.search(follow=lambda fact: fact.id == item.id)
