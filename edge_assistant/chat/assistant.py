"""Memory and one generator, shared by any number of chats. One reply streams at a time."""

from collections.abc import Callable
from collections.abc import Generator as Stream
from contextlib import suppress
from inspect import GEN_RUNNING, GEN_SUSPENDED, getgeneratorstate
from pathlib import Path
from threading import RLock
from typing import Self

from edge_assistant.chat.chat import Chat
from edge_assistant.chat.drafting import Drafter
from edge_assistant.inference.build_record import BuildRecord
from edge_assistant.inference.generator import Generator
from edge_assistant.memory.memory import Memory
from edge_assistant.paths import default_model


class Assistant:
    def __init__(self, memory: Memory, model: str | Path | None = None) -> None:
        """Raises ModelError if the generator is not set up. It is loaded on first use."""
        self.memory = memory
        self.model = str(model or memory.settings.model or default_model())
        BuildRecord.check(self.model, contents=False)
        self.drafter = Drafter()
        self.working = RLock()  # Held while the generator or a chat's tokens are in use.
        self._generator: Generator | None = None
        self._reply: tuple[Stream[str, None, None], Callable[[], None]] | None = None

    @classmethod
    def open(cls, home: str | Path | None = None, model: str | Path | None = None, *, private: bool = False) -> Self:
        """With `private`, every chat recalls as usual and nothing at all is written."""
        memory = Memory.open(home, read_only=private)
        try:
            return cls(memory, model)
        except BaseException:
            memory.close()
            raise

    @property
    def generator(self) -> Generator:
        with self.working:
            if self._generator is None:
                settings = self.memory.settings
                self._generator = Generator(self.model, context=settings.context, threads=settings.threads)
            return self._generator

    def new_chat(self, *, private: bool = False) -> Chat:
        return Chat(self, private=private or self.memory.store.db.read_only)

    def resume_chat(self, chat_id: int | None = None, *, private: bool = False) -> Chat:
        """Carry on a chat: by default the latest, or a new one if there is none."""
        chats = self.memory.store.chats
        found = chats.list_chats(limit=1) if chat_id is None else [chats.summary(chat_id)]
        return Chat(self, found[0].id if found else None, private=private or self.memory.store.db.read_only)

    def follow(self, reply: Stream[str, None, None], stop: Callable[[], None]) -> Stream[str, None, None]:
        self._reply = (reply, stop)
        return reply

    @property
    def replying(self) -> bool:
        return self._reply is not None and getgeneratorstate(self._reply[0]) in (GEN_RUNNING, GEN_SUSPENDED)

    def end_reply(self) -> None:
        """Stop a reply that its reader left unfinished, so that it is saved and its message learned."""
        if self._reply:
            reply, stop = self._reply
            stop()
            with suppress(ValueError):  # Another thread is reading it, and will come to its end.
                reply.close()

    def close(self) -> None:
        try:
            self.end_reply()
            self.drafter.settle()
        finally:
            self._generator = None
            self.memory.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
