"""Shares out the time of a running turn among its stages, by wrapping the methods that the turn calls."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from time import perf_counter
from typing import Any, Literal
from unittest.mock import patch

from edge_assistant.chat.chat import Chat
from edge_assistant.inference.generator import Generator
from edge_assistant.memory import learning
from edge_assistant.api import Memory


class Stages(ExitStack):
    """For one thread. Each moment goes to the innermost stage, so none is counted twice. Leaving it unwraps."""

    def __init__(self) -> None:
        super().__init__()
        self.seconds: defaultdict[str, float] = defaultdict(float)
        self._inner = [0.0]  # For each open stage, the time that those inside it took.

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        self._inner.append(0.0)
        started = perf_counter()
        try:
            yield
        finally:
            elapsed = perf_counter() - started
            self.seconds[name] += elapsed - self._inner.pop()
            self._inner[-1] += elapsed

    def of(self, whole: float) -> dict[str, float]:
        """The stages, with what none of them accounts for."""
        return {**self.seconds, "other": whole - sum(self.seconds.values())}

    def wrap(self, name: str | Callable[[], str], owner: object, *methods: str) -> None:
        def timed(method: Callable[..., Any]) -> Callable[..., Any]:
            def call(*arguments: object, **options: object) -> Any:
                with self.stage(name if isinstance(name, str) else name()):
                    return method(*arguments, **options)

            return call

        for method in methods:
            self.enter_context(patch.object(owner, method, timed(getattr(owner, method))))

    def watch_memory(self, memory: Memory) -> None:
        models, store, transaction = memory.models, memory.store, memory.store.db.transaction
        self.wrap("summarizer", models.summarizer, "summarize")
        self.wrap("encoder", models.encoder, "question", "passages")
        self.wrap("reader", models.reader, "read")
        self.wrap("search", memory.search, "query", "messages", "facts")
        self.wrap("revision", learning, "revise")
        for entries in (store.passages, store.fact_entries):
            self.wrap("bm25", entries, "matching")
            self.wrap("hnsw", entries.index, "nearest", "sync")

        @contextmanager
        def writing(kind: Literal["DEFERRED", "IMMEDIATE", "EXCLUSIVE"] = "IMMEDIATE") -> Iterator[None]:
            with ExitStack() if kind == "DEFERRED" else self.stage("store"), transaction(kind):
                yield

        self.enter_context(patch.object(store.db, "transaction", writing))

    def watch_generator(self, generator: Generator, chat: Chat) -> None:
        self.wrap("tokenize", generator, "encode", "decode")
        self.wrap(lambda: "decode" if chat.last and chat.last.first_token_seconds else "prefill", generator, "logits")
