"""What is timed. Each component opens the store and its models anew, then yields samples for as long as it is asked."""

from collections.abc import Callable, Iterator, Mapping
from collections.abc import Generator as Stream
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from edge_assistant.bench.stages import Stages
from edge_assistant.bench.synthetic import Synthetic
from edge_assistant.bench.user import timed_reply, type_out
from edge_assistant.chat.assistant import Assistant
from edge_assistant.chat.prompt import system_text
from edge_assistant.chat.transcript import Transcript
from edge_assistant.inference.generator import Generator
from edge_assistant.inference.sampling import Sampler
from edge_assistant.memory.dates import periods
from edge_assistant.api import Memory, moment
from edge_assistant.memory.revision import NewFact, revise
from edge_assistant.memory.specialists import Specialists
from edge_assistant.settings import Settings

REPLY_PIECES = 24
_MEMORIES_READ = 8


class Sample(NamedTuple):
    seconds: float
    tokens: int = 0
    stages: Mapping[str, float] = {}


Samples = Stream[Sample | None, None, None]  # None for a try in which the generator wrote nothing.


@dataclass(frozen=True)
class Rig:
    home: Path
    model: str
    prompt_tokens: int
    text: Synthetic

    @contextmanager
    def memory(self, *models: str) -> Iterator[Memory]:
        """With these models loaded, and not yet run."""
        with Memory.open(self.home) as memory:
            for name in models:
                getattr(memory.models, name)
            yield memory

    @contextmanager
    def assistant(self) -> Iterator[Assistant]:
        with self.memory("summarizer", "encoder", "reader") as memory, Assistant(memory, self.model) as assistant:
            _ = assistant.generator
            yield assistant

    def generator(self) -> Generator:
        with Assistant.open(self.home, self.model) as assistant:
            return assistant.generator

    def passage(self, generator: Generator) -> list[int]:
        return generator.encode(self.text.prose(self.prompt_tokens // 8 + 1))[: self.prompt_tokens]


def timed(call: Callable[..., object], *arguments: object, **options: object) -> float:
    started = perf_counter()
    _result = call(*arguments, **options)  # Held, so that freeing it is not counted.
    return perf_counter() - started


def _load(name: str, rig: Rig) -> Samples:
    threads = Settings.load(rig.home).threads
    while True:
        yield Sample(timed(getattr, Specialists(threads), name))


def _load_generator(rig: Rig) -> Samples:
    while True:
        with Assistant.open(rig.home, rig.model) as assistant:
            seconds = timed(getattr, assistant, "generator")
        yield Sample(seconds)


def _summarizer(rig: Rig) -> Samples:
    with rig.memory("summarizer") as memory:
        while True:
            yield Sample(timed(memory.models.summarizer.summarize, rig.text.message()))


def _encoder(rig: Rig) -> Samples:
    with rig.memory("encoder") as memory:
        while True:
            yield Sample(timed(memory.models.encoder.question, rig.text.message()))


def _bm25(rig: Rig) -> Samples:
    with rig.memory() as memory:
        while True:
            yield Sample(timed(memory.store.passages.matching, rig.text.line(), 60))


def _hnsw(rig: Rig) -> Samples:
    with rig.memory() as memory:
        while True:
            yield Sample(
                timed(memory.store.passages.index.nearest, memory.models.encoder.question(rig.text.line()), 60)
            )


def _search(rig: Rig, *, rerank: bool) -> Samples:
    with rig.memory("encoder", *["ranker"] * rerank) as memory:
        while True:
            yield Sample(timed(memory.search_messages, rig.text.line(), rerank=rerank))


def _reader(rig: Rig) -> Samples:
    with rig.memory("reader") as memory:
        while True:
            memories = [rig.text.statement().fact for _ in range(_MEMORIES_READ)]
            yield Sample(timed(memory.models.reader.read, rig.text.line(), memories))


def _revision(rig: Rig) -> Samples:
    with rig.memory("reader") as memory:
        while True:
            (message, fact), at = rig.text.statement(), moment(None)
            assert fact
            new = NewFact(fact, at, periods(fact, at), memory.models.encoder.passages([fact])[0], message)
            yield Sample(timed(revise, new, memory.store, memory.models))


def _store(rig: Rig) -> Samples:
    with rig.memory() as memory:
        while True:
            with Stages() as stages:
                stages.watch_memory(memory)
                memory.observe(rig.text.message(), chat="store")
            yield Sample(stages.seconds["store"])


def _tokenize(rig: Rig) -> Samples:
    generator = rig.generator()
    while True:
        text = rig.text.prose(rig.prompt_tokens // 16 + 1)
        yield Sample(timed(generator.encode, text), len(generator.encode(text)))


def _prefill(rig: Rig) -> Samples:
    generator = rig.generator()
    while True:
        generator.tokens.clear()
        prompt = rig.passage(generator)
        yield Sample(timed(generator.logits, prompt), len(prompt))


def _decode(rig: Rig) -> Samples:
    generator = rig.generator()
    transcript, passage = Transcript(generator, system_text("")), generator.decode(rig.passage(generator))
    while True:
        prompt = [*transcript.tokens(), *transcript.exchange("", f"{passage}\n\n{rig.text.request()}").tokens]
        times = [perf_counter() for _ in generator.generate(prompt, Sampler(), limit=REPLY_PIECES)]
        yield from (Sample(end - start, 1) for start, end in pairwise(times))
        yield None  # The reply may have been empty.


def _first_token(rig: Rig, *, typed: bool = False, pasted: bool = False) -> Samples:
    with rig.assistant() as assistant:
        chat, generator = assistant.new_chat(), assistant.generator
        while True:
            text = f"Summarize this.\n\n{generator.decode(rig.passage(generator))}" if pasted else rig.text.line()
            if typed:
                type_out(chat, text)
            reply = timed_reply(chat, text, 4)
            yield Sample(reply.first_token) if reply else None


def _turn(rig: Rig) -> Samples:
    with rig.assistant() as assistant:
        chat = assistant.new_chat()
        while True:
            for text in (rig.text.line(), rig.text.statement().message):
                with Stages() as stages:
                    stages.watch_memory(assistant.memory)
                    stages.watch_generator(assistant.generator, chat)
                    reply = timed_reply(chat, text, REPLY_PIECES)
                yield Sample(reply.whole, stages=stages.of(reply.whole)) if reply else None


class Component(NamedTuple):
    samples: Callable[[Rig], Samples]
    seconds: float  # How long it is sampled for, by default.
    needs_generator: bool = False


COMPONENTS = {
    **{f"load_{name}": Component(partial(_load, name), 0.5) for name in ("summarizer", "encoder", "reader", "ranker")},
    "summarizer": Component(_summarizer, 1),
    "encoder": Component(_encoder, 1),
    "bm25": Component(_bm25, 1),
    "hnsw": Component(_hnsw, 1),
    "search": Component(partial(_search, rerank=False), 1),
    "search_reranked": Component(partial(_search, rerank=True), 2),
    "reader": Component(_reader, 2),
    "revision": Component(_revision, 1),
    "store": Component(_store, 2),
    "load_generator": Component(_load_generator, 1, True),
    "tokenize": Component(_tokenize, 1, True),
    "prefill": Component(_prefill, 4, True),
    "decode": Component(_decode, 3, True),
    "first_token": Component(_first_token, 6, True),
    "first_token_typed": Component(partial(_first_token, typed=True), 18, True),
    "first_token_pasted": Component(partial(_first_token, pasted=True), 4, True),
    "turn": Component(_turn, 10, True),
}
