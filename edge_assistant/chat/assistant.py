"""Memory and one generator, shared by any number of chats."""

from pathlib import Path
from typing import Self
from weakref import WeakSet

from edge_assistant.api import Memory
from edge_assistant.chat.chat import Chat
from edge_assistant.chat.writer import Writer
from edge_assistant.inference.build_record import BuildRecord
from edge_assistant.paths import default_model


class Assistant:
    def __init__(self, memory: Memory, model: str | Path | None = None) -> None:
        """Raises ModelError if the generator is not set up. It is loaded on first use."""
        self.memory = memory
        self.model = str(model or memory.settings.model or default_model())
        BuildRecord.check(self.model, contents=False)
        self.writer = Writer(self.model, memory.settings)
        self._chats: WeakSet[Chat] = WeakSet()
        self._latest: Chat | None = None

    @classmethod
    def open(cls, home: str | Path | None = None, model: str | Path | None = None, *, private: bool = False) -> Self:
        """With `private`, every chat recalls as usual and nothing at all is written."""
        memory = Memory.open(home, read_only=private)
        try:
            return cls(memory, model)
        except BaseException:
            memory.close()
            raise

    def load(self, *, wait: bool = True) -> None:
        """Load the generator and the small models now, side by side. Without `wait`, only start on the generator."""
        loading = self.writer.load()
        if wait:
            self.memory.load()
            loading.result()

    def first_tokens(self, text: str, limit: int | None = None) -> tuple[str, int]:
        """As much of a text as fits in `limit` of the generator's tokens, and how many that takes."""
        generator = self.writer.loaded()
        tokens = generator.encode(text)
        return (
            (text, len(tokens)) if limit is None or len(tokens) <= limit else (generator.decode(tokens[:limit]), limit)
        )

    def new_chat(self, *, private: bool = False) -> Chat:
        return self._chat(None, private)

    def resume_chat(self, chat_id: int | None = None, *, private: bool = False) -> Chat:
        """Carry on a chat: by default the latest, or a new one if there is none."""
        found = self.memory.chats(limit=1) if chat_id is None else [self.memory.chat(chat_id)]
        return self._chat(found[0].id if found else None, private)

    def _chat(self, chat_id: int | None, private: bool) -> Chat:
        chat = Chat(self.memory, self.writer, chat_id, private=private or self.memory.read_only)
        self._chats.add(chat)
        self._latest = chat
        return chat

    def unload(self) -> None:
        """End every reply, and give the generator's memory back. The memory stays open, for another assistant."""
        latest, self._latest = self._latest, None
        try:
            for chat in list(self._chats):
                chat.finish()
            if latest:
                latest.leave_bookmark()
        finally:
            self.writer.close()

    def close(self) -> None:
        try:
            self.unload()
        finally:
            self.memory.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
