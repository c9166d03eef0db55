"""The small models, each imported and loaded on first use."""

from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from edge_assistant.errors import ModelError

if TYPE_CHECKING:
    from edge_assistant.inference.answerer import Answerer
    from edge_assistant.inference.encoder import Encoder
    from edge_assistant.inference.ranker import Ranker
    from edge_assistant.inference.reader import Reader
    from edge_assistant.inference.router import Router
    from edge_assistant.inference.summarizer import Summarizer


class Specialists:
    def __init__(self, threads: int = 0) -> None:
        self._threads = threads
        self._answerer: Answerer | None = None

    @cached_property
    def summarizer(self) -> "Summarizer":
        from edge_assistant.inference.summarizer import Summarizer

        return Summarizer(threads=self._threads)

    @cached_property
    def encoder(self) -> "Encoder":
        from edge_assistant.inference.encoder import Encoder

        return Encoder(threads=self._threads)

    @cached_property
    def ranker(self) -> "Ranker":
        from edge_assistant.inference.ranker import Ranker

        return Ranker(threads=self._threads)

    @cached_property
    def reader(self) -> "Reader":
        from edge_assistant.inference.reader import Reader

        return Reader(threads=self._threads)

    @cached_property
    def router(self) -> "Router":
        from edge_assistant.inference.router import Router

        return Router(threads=self._threads)

    def answerer(self) -> "Answerer | None":
        """None until setup has built it."""
        from edge_assistant.inference.answerer import Answerer

        with suppress(ModelError):
            self._answerer = self._answerer or Answerer(threads=self._threads)
        return self._answerer
