"""The chat list: search chats, and resume or forget one."""

from textual.content import Content

from edge_assistant.storage.records import ChatSummary
from edge_assistant.tui.browser import RELATED, Browser, holding
from edge_assistant import Request
from edge_assistant.tui.display import MUTED, counted, day, lines, one_line, plain
from edge_assistant.tui.forget import Target, chat_target


class ChatList(Browser[ChatSummary]):
    HEADING = "Chats"
    KEYS = (("enter", "resume"),)

    def find(self, query: str, limit: int) -> tuple[list[ChatSummary], list[ChatSummary]]:
        if not query:
            return self.memory.chats(limit=limit), []
        store, (in_text, words), (in_title, _) = self.memory.store, holding("text", query), holding("title", query)
        sql = f"""SELECT chat_id FROM messages WHERE role = 'user' AND learned AND NOT secret AND {in_text}
            UNION SELECT id FROM chats WHERE {in_title} ORDER BY 1 DESC LIMIT ?"""
        found = [store.chats.summary(row[0]) for row in store.db.rows(sql, *words, *words, limit)]
        near = self.memory.search_messages(query, RELATED, rerank=False) if len(found) < limit else []
        related = [store.chats.summary(id_) for id_ in dict.fromkeys(message.chat_id for message in near)]
        return sorted(found, key=lambda chat: chat.updated_at, reverse=True), related

    def total(self) -> str:
        return counted(self.memory.store.db.value("SELECT count(*) FROM chats"), "chat")

    def row(self, item: ChatSummary, style: str) -> Content:
        return plain(f"{day(item.updated_at):>11}  ", MUTED) + plain(item.title, style)

    def details(self, item: ChatSummary) -> Content:
        started = f"{counted(item.messages, 'message')} since {day(item.started_at)}, {item.started_at:%H:%M}"
        rows = [plain(started, "bold")]
        messages = self.memory.store.chats.messages(item.id, last=4)
        for message in [] if any(message.secret for message in messages) else messages:
            speaker = plain("you    " if message.role == "user" else "reply  ", "$text-primary")
            rows.append(speaker + plain(one_line(message.text, 160), MUTED))
        return lines(*rows)

    def target(self, item: ChatSummary) -> Target:
        return chat_target(self.memory, item)

    async def choose(self, item: ChatSummary) -> None:
        self.runner.add(Request("resume", str(item.id)))
        self.dismiss()
