"""What is timed. Each component opens the store and its models anew, then yields samples for as long as it is asked."""

from collections.abc import Callable, Iterator, Mapping
from collections.abc import Generator as Stream
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from edge_assistant.api import Memory
from edge_assistant.bench.filling import save
from edge_assistant.bench.synthetic import Said, Synthetic
from edge_assistant.bench.user import timed_reply, type_out
from edge_assistant.chat.assistant import Assistant
from edge_assistant.chat.layout import lay_out
from edge_assistant.chat.prompt import Exchange, Prompt
from edge_assistant.inference.generator import Generator
from edge_assistant.inference.sampling import Sampler
from edge_assistant.memory.revision import revise
from edge_assistant.memory.specialists import Specialists
from edge_assistant.settings import Settings
from edge_assistant.text import moment

REPLY_PIECES = 24
_ANSWER_PIECES = 64
_MEMORIES_READ = 8
_LONG_CHAT = 4  # Turns
_LOADED = ("router", "summarizer", "encoder", "reader", "ranker")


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
        with Assistant.open(self.home, self.model) as assistant:
            assistant.load()
            yield assistant

    def generator(self) -> closing[Generator]:
        settings = Settings.load(self.home)
        return closing(Generator(self.model, context=settings.context, threads=settings.threads))

    def facts(self) -> list[str]:
        return [self.text.fact() for _ in range(_MEMORIES_READ)]

    def passage(self, generator: Generator) -> list[int]:
        return generator.encode(self.text.prose(self.prompt_tokens // 8 + 1))[: self.prompt_tokens]


def timed(call: Callable[..., object], *arguments: object, **options: object) -> float:
    started = perf_counter()
    _result = call(*arguments, **options)  # Held, so that freeing it is not counted.
    return perf_counter() - started


def first_prompt(generator: Generator, text: str) -> list[int]:
    """The tokens of a chat's first message, with no memory."""
    return lay_out(Prompt("", (), Exchange(text)), generator).tokens


def _load(name: str, rig: Rig) -> Samples:
    threads = Settings.load(rig.home).threads
    while True:
        yield Sample(timed(getattr, Specialists(threads), name))


def _load_generator(rig: Rig) -> Samples:
    while True:
        started = perf_counter()
        with rig.generator():
            seconds = perf_counter() - started
        yield Sample(seconds)


def _model(name: str, method: str, inputs: Callable[[Rig], tuple[object, ...]], rig: Rig) -> Samples:
    """One call of a small model. Making its inputs is not counted."""
    with rig.memory(name) as memory:
        call = getattr(getattr(memory.models, name), method)
        while True:
            yield Sample(timed(call, *inputs(rig)))


def _message(rig: Rig) -> tuple[str]:
    return (rig.text.message(),)


def _line_and_facts(rig: Rig) -> tuple[str, list[str]]:
    return rig.text.line(), rig.facts()


def _question_and_facts(rig: Rig) -> tuple[str, list[str]]:
    return rig.text.question(), rig.facts()


def _fact_and_sentences(rig: Rig) -> tuple[str, list[str]]:
    return rig.text.fact(), [rig.text.statement().message for _ in range(_MEMORIES_READ)]


def _message_and_its_fact(rig: Rig) -> tuple[list[Said]]:
    return ([rig.text.statement()],)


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


def _ask(rig: Rig) -> Samples:
    with rig.memory("router", "encoder", "reader") as memory:
        while True:
            yield Sample(timed(memory.ask, rig.text.question()))


def _revision(rig: Rig) -> Samples:
    with rig.memory("reader") as memory:
        while True:
            message, fact = rig.text.statement()
            [new] = memory.learner.new_facts([fact or message], [moment()])
            yield Sample(timed(revise, replace(new, context=message), memory.store, memory.models))


def _store(rig: Rig) -> Samples:
    with rig.memory() as memory:
        while True:
            (message, fact), at = rig.text.said(), moment()
            new = memory.learner.new_facts([fact], [at])[0] if fact else None
            yield Sample(timed(save, memory, "store", message, at, memory.models.encoder.passages([message]), new))


def _observe(rig: Rig) -> Samples:
    with rig.memory() as memory:
        memory.load()
        while True:
            yield Sample(timed(memory.observe, rig.text.message(), chat="observed"))


def _tokenize(rig: Rig) -> Samples:
    with rig.generator() as generator:
        while True:
            text = rig.text.prose(rig.prompt_tokens // 16 + 1)
            yield Sample(timed(generator.encode, text), len(generator.encode(text)))


def _prefill(rig: Rig) -> Samples:
    with rig.generator() as generator:
        while True:
            generator.tokens.clear()
            prompt = rig.passage(generator)
            yield Sample(timed(generator.logits, prompt), len(prompt))


def _decode(rig: Rig) -> Samples:
    with rig.generator() as generator:
        passage = generator.decode(rig.passage(generator))
        while True:
            prompt = first_prompt(generator, f"{passage}\n\n{rig.text.request()}")
            times = [perf_counter() for _ in generator.generate(prompt, Sampler(), limit=REPLY_PIECES)]
            yield from (Sample(end - start, 1) for start, end in pairwise(times))
            yield None  # The reply may have been empty.


def _first_token(rig: Rig, *, typed: bool = False, pasted: bool = False) -> Samples:
    with rig.assistant() as assistant:
        chat, generator = assistant.new_chat(), assistant.writer.load().result()
        while True:
            text = f"Summarize this.\n\n{generator.decode(rig.passage(generator))}" if pasted else rig.text.line()
            if typed:
                type_out(chat, text)
            reply = timed_reply(chat, text, 4)
            yield Sample(reply.first_token) if reply.first_token else None


def _first_token_resumed(rig: Rig) -> Samples:
    """From resuming a chat that was left long, in an assistant that has only loaded."""
    with rig.assistant() as assistant:
        chat = assistant.new_chat()
        for _ in range(_LONG_CHAT):
            timed_reply(chat, f"Summarize this.\n\n{rig.text.prose(rig.prompt_tokens // 32 + 1)}", 4)
    while True:
        with rig.assistant() as assistant:
            started = perf_counter()
            chat = assistant.resume_chat()
            resumed = perf_counter() - started
            reply = timed_reply(chat, rig.text.request(), 4)
        yield Sample(resumed + reply.first_token) if reply.first_token else None


def _answer(rig: Rig) -> Samples:
    with rig.assistant() as assistant:
        chat = assistant.new_chat()
        while True:
            yield Sample(timed_reply(chat, rig.text.question(), _ANSWER_PIECES).last_text)


def _turn(rig: Rig) -> Samples:
    with rig.assistant() as assistant:
        chat = assistant.new_chat()
        while True:
            for text in (rig.text.line(), rig.text.statement().message):
                reply = timed_reply(chat, text, REPLY_PIECES)
                yield Sample(reply.whole, stages=reply.stages()) if reply.first_token else None


class Component(NamedTuple):
    samples: Callable[[Rig], Samples]
    seconds: float  # How long it is sampled for, by default.
    needs_generator: bool = False


COMPONENTS = {
    **{f"load_{name}": Component(partial(_load, name), 0.5) for name in _LOADED},
    "router": Component(partial(_model, "router", "route", _message), 0.5),
    "router_secrets": Component(partial(_model, "router", "secrets", _message), 0.5),
    "router_marks": Component(partial(_model, "router", "marks", lambda rig: ([rig.text.fact()],)), 0.5),
    "summarizer": Component(partial(_model, "summarizer", "summarize", _message), 1),
    "encoder": Component(partial(_model, "encoder", "question", _message), 1),
    "bm25": Component(_bm25, 1),
    "hnsw": Component(_hnsw, 1),
    "search": Component(partial(_search, rerank=False), 1),
    "search_reranked": Component(partial(_search, rerank=True), 2),
    "reader": Component(partial(_model, "reader", "read", _line_and_facts), 1),
    "reader_tally": Component(partial(_model, "reader", "tally", _question_and_facts), 1),
    "reader_bears": Component(partial(_model, "reader", "bears", _line_and_facts), 1),
    "reader_reveals": Component(partial(_model, "reader", "reveals", _fact_and_sentences), 1),
    "reader_supports": Component(partial(_model, "reader", "supports", _message_and_its_fact), 0.5),
    "ask": Component(_ask, 2),
    "revision": Component(_revision, 1),
    "store": Component(_store, 1),
    "observe": Component(_observe, 2),
    "load_generator": Component(_load_generator, 1, True),
    "tokenize": Component(_tokenize, 1, True),
    "prefill": Component(_prefill, 4, True),
    "decode": Component(_decode, 3, True),
    "first_token": Component(_first_token, 6, True),
    "first_token_typed": Component(partial(_first_token, typed=True), 18, True),
    "first_token_pasted": Component(partial(_first_token, pasted=True), 4, True),
    "first_token_resumed": Component(_first_token_resumed, 8, True),
    "answer": Component(_answer, 6, True),
    "turn": Component(_turn, 10, True),
}
