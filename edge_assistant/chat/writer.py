"""The one owner of the generator and its cache. It works on one thread, in the order asked, so turns queue."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from queue import SimpleQueue
from threading import Lock
from time import perf_counter
from weakref import WeakSet

from edge_assistant.chat.events import Usage
from edge_assistant.chat.layout import Layout, fixed_tokens, joined, lay_out
from edge_assistant.chat.primers import PRIMERS, Primer, as_turns
from edge_assistant.chat.prompt import Prompt, stock_hints
from edge_assistant.errors import EdgeAssistantError
from edge_assistant.inference.generator import Generator, Interrupt
from edge_assistant.inference.phrases import Phrase
from edge_assistant.inference.sampling import START, Sampler
from edge_assistant.settings import Settings

_ASIDE_TOKENS = 800  # After a primer. A longer text gets no answer, since the chat must then read it too.
_WORTH_A_RUN = 4  # Tokens. Fewer take as long to read, so they wait for those that follow.


def prepare_opening(model: str) -> None:
    """Read the assistant's fixed instructions, hints and primers once, at setup, so that no chat has to."""
    generator = Generator(model)
    hints, primers = map(generator.encode, stock_hints()), (primer.tokens(generator) for primer in PRIMERS)
    generator.prepare(_before_hints(generator), list(hints), list(primers))
    generator.close()


def _before_hints(generator: Generator) -> list[int]:
    """A hint is read as the start of a chat's first message."""
    return [*fixed_tokens(generator), *generator.before_first]


@dataclass(frozen=True)
class Sampling:
    """How one reply is written. What is left out comes from the settings."""

    temperature: float | None = None
    seed: int | None = None
    limit: int | None = None  # Tokens
    until: str | None = None  # The reply ends before this character.
    banned: tuple[str, ...] = ()  # Words that it may not use. One of several tokens cannot be banned.
    banned_pairs: tuple[tuple[str, str], ...] = ()  # The second may not begin after the first, where "" is the start.


class Writing:
    """One reply's pieces, kept until they are read. `layout` is set before the first, and `usage` as they come."""

    def __init__(self) -> None:
        self.interrupt = Interrupt()
        self.layout: Layout | None = None
        self.usage = Usage()
        self.pieces: SimpleQueue[str | Exception | None] = SimpleQueue()

    def stop(self) -> None:
        """From any thread, even while it still waits its turn."""
        self.interrupt.set()
        self.pieces.put(None)

    def fill(self, work: Callable[["Writing"], None]) -> None:
        try:
            if not self.interrupt:
                work(self)
        except Exception as error:  # It is raised where the reply is read.
            self.pieces.put(error)
        finally:
            self.pieces.put(None)

    def __iter__(self) -> Iterator[str]:
        for piece in iter(self.pieces.get, None):
            if self.interrupt:
                return
            if isinstance(piece, Exception):
                raise piece
            yield piece


@dataclass
class _Draft:
    text: str
    interrupt: Interrupt = field(default_factory=Interrupt)
    work: Future[None] = field(init=False)
    notes: str = ""  # The memories that it is reading.


class Writer:
    def __init__(self, model: str, settings: Settings) -> None:
        self._model, self._settings = model, settings
        self._thread = ThreadPoolExecutor(1)
        self._generator: Generator | None = None
        self._erasures: int | None = None
        self._writings: WeakSet[Writing] = WeakSet()
        self._drafts: list[_Draft] = []  # One that may be running, and one that may be waiting.
        self._lock = Lock()

    def load(self) -> Future[Generator]:
        return self._thread.submit(self._loaded)

    def loaded(self) -> Generator:
        """For its tokenizer, which any thread may use. Once it is loaded, this waits for no reply."""
        return self._generator or self.load().result()

    @property
    def is_idle(self) -> bool:
        """Whether the generator is loaded, and no reply is being written or waits to be."""
        with self._lock:
            return self._generator is not None and all(writing.interrupt for writing in self._writings)

    def write(self, prompt: Prompt, sampling: Sampling) -> Writing:
        """Returns at once. The reply is written after those that were asked for earlier."""
        with self._lock:
            for draft in self._drafts:
                if draft.text and draft.notes != prompt.now.notes:
                    draft.interrupt.set()
        return self._queued(partial(self._write, prompt, sampling))

    def aside(self, primer: Primer, text: str, earlier: Mapping[str, str]) -> Writing:
        """One line in answer to `text`, after the primer's examples and these. The chat's cache is left as it was."""
        return self._queued(partial(self._aside, primer, text, earlier))

    def _queued(self, work: Callable[[Writing], None]) -> Writing:
        writing = Writing()
        with self._lock:
            self._writings.add(writing)
        self._thread.submit(writing.fill, work)
        return writing

    def draft(self, text: str, prompt: Callable[[], Prompt | None]) -> None:
        """Read ahead for a message that is being typed, in place of any draft that still waits."""
        latest = _Draft(text)
        with self._lock:
            running = [draft for draft in self._drafts if not draft.work.cancel() and not draft.work.done()]
            for draft in running:
                draft.interrupt.after_run = True
            latest.work = self._thread.submit(self._read_ahead, prompt, latest)
            self._drafts = [*running, latest]

    def settle(self, sent: str | None = None) -> None:
        """Give up the drafts. Work that is under way on the very text that was sent is waited for instead.

        A run on the start of that text goes on, until `write` finds that it reads the wrong memories.
        """
        with self._lock:
            drafts = self._drafts = [draft for draft in self._drafts if not draft.work.cancel()]
        for draft in drafts:
            if draft.text == sent:
                draft.work.result()
            elif sent is not None and sent.startswith(draft.text):
                draft.interrupt.after_run = True
            else:
                draft.interrupt.set()

    def held(self, prompt: Prompt, exchanges: int) -> Phrase | None:
        """What the cache holds of a prompt's last earlier exchanges. It waits for the work that was asked for."""
        return self._thread.submit(self._held, prompt, exchanges).result() if self._generator else None

    def close(self) -> None:
        self.settle()
        with self._lock:
            for writing in self._writings:
                writing.stop()
        self._thread.shutdown()
        if self._generator:
            self._generator.close()
        self._generator = None

    def _loaded(self) -> Generator:
        if self._generator is None:
            self._generator = Generator(self._model, context=self._settings.context, threads=self._settings.threads)
        return self._generator

    def _lay_out(self, prompt: Prompt, interrupt: Interrupt) -> Layout:
        generator = self._loaded()
        if self._erasures not in (None, prompt.erasures):
            # Even tokens that look the same may have been read in the light of what is erased.
            generator.forget(len(fixed_tokens(generator)))
        self._erasures = prompt.erasures
        generator.strength = prompt.now.strength
        if prompt.resumed:
            generator.know(prompt.resumed)
        layout = lay_out(prompt, generator)
        for hint in layout.hints:
            generator.read_apart(_before_hints(generator), hint, interrupt)
        return layout

    def _held(self, prompt: Prompt, exchanges: int) -> Phrase | None:
        generator = self._loaded()
        layout = lay_out(prompt, generator)
        earlier = [*layout.dropped, *layout.kept]
        start = len(layout.opening) + len(joined(earlier[:-exchanges]))
        end = generator.shared([*layout.opening, *joined(earlier)])
        return generator.phrase(start, end) if end > start and self._erasures == prompt.erasures else None

    def _read_ahead(self, drafted: Callable[[], Prompt | None], draft: _Draft) -> None:
        """First what the next key will leave as it is. Then, until that key comes, the rest, in case it is Enter."""
        with suppress(EdgeAssistantError):  # Sending meets the same fault, and reports it.
            prompt, interrupt = drafted(), draft.interrupt
            if prompt is None or interrupt:
                return
            draft.notes = prompt.now.notes
            layout, generator = self._lay_out(prompt, interrupt), self._loaded()
            if layout.dropped:
                return
            settled = layout.tokens[: -layout.after_message - bool(prompt.now.said)]
            if not prompt.now.said or len(settled) - generator.shared(settled) > _WORTH_A_RUN:
                generator.read(settled, interrupt)
            if prompt.now.said and not interrupt.after_run:
                generator.read(layout.tokens, interrupt)

    def _write(self, prompt: Prompt, sampling: Sampling, writing: Writing) -> None:
        writing.layout = self._lay_out(prompt, writing.interrupt)
        self._shift_cache(writing.layout)
        self._generate(writing.layout.tokens, sampling, writing)

    def _aside(self, primer: Primer, text: str, earlier: Mapping[str, str], writing: Writing) -> None:
        generator = self._loaded()
        primed = primer.tokens(generator)
        asked = [*as_turns(earlier, generator), *generator.encode(text), *generator.before_reply]
        tokens = primed + asked
        if len(asked) > _ASIDE_TOKENS or len(tokens) + primer.limit > generator.context:
            return
        generator.strength = 0.0
        generator.read_apart((), primed, writing.interrupt)
        with generator.borrowing(0, len(tokens) + primer.limit):
            self._generate(tokens, Sampling(0, limit=primer.limit, until="\n"), writing)

    def _shift_cache(self, layout: Layout) -> None:
        """Cut dropped exchanges out of the cache, so that the rest is not read again."""
        generator, held = self._loaded(), [*layout.opening, *joined(layout.dropped)]
        if layout.dropped and generator.tokens[: len(held)] == held:
            generator.drop(len(layout.opening), len(held))

    def _generate(self, tokens: list[int], sampling: Sampling, writing: Writing) -> None:
        generator, settings = self._loaded(), self._settings
        sampler = Sampler(
            temperature=settings.temperature if sampling.temperature is None else sampling.temperature,
            seed=settings.seed if sampling.seed is None else sampling.seed,
            banned=[word[0] for word in map(generator.encode, sampling.banned) if len(word) == 1],
            banned_pairs=[
                (generator.encode(first)[-1] if first else START, generator.encode(second)[0])
                for first, second in sampling.banned_pairs
            ],
        )
        room = min(generator.context - len(tokens), sampling.limit or generator.context)
        writing.usage, began = Usage(len(tokens)), 0.0
        for count, (_, piece) in enumerate(generator.generate(tokens, sampler, writing.interrupt, limit=room), 1):
            began = began or perf_counter()
            speed = (count - 1) / (perf_counter() - began) if count > 1 else None
            writing.usage = Usage(len(tokens), count, count == room, speed)
            if sampling.until and sampling.until in piece:
                writing.pieces.put(piece.partition(sampling.until)[0])
                return
            writing.pieces.put(piece)
