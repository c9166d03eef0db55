"""The language model. It keeps one KV cache, and reads only the part of a prompt that differs from what it holds."""

import mmap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from time import perf_counter

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

from edge_assistant.inference.build_record import GRAPH, GUESSES, WEIGHTS, BuildRecord
from edge_assistant.inference.chat_tokenizer import ChatTokenizer
from edge_assistant.inference.guessing import USUAL_COSTS, Guesser
from edge_assistant.inference.phrases import UNREADABLE, Phrase, Phrases
from edge_assistant.inference.runtime import open_large_session, release_freed_memory
from edge_assistant.inference.sampling import Sampler
from edge_assistant.paths import generator_folder

_CHUNK = 32  # Tokens read in one run. More are little quicker, and an interruption loses the whole run.
_LEAST_ROOM = 2048  # In the cache. A run reads a place for each of its queries, even past its last token.
_TIMINGS = 5
# A build outlasts releases, since another needs a download. Those of recipes 1 and 2 may have an 8-bit cache.
_CACHE_TYPES = {"tensor(float16)": np.float16, "tensor(float)": np.float32, "tensor(int8)": np.int8}


class Interrupt:
    """Ends the generator's work within milliseconds, from any thread."""

    def __init__(self) -> None:
        self.options = ort.RunOptions()
        self.options.log_severity_level = 4
        self.after_run = False  # Set this instead, to let the run that is under way finish and be kept.

    def set(self) -> None:
        self.options.terminate = True

    def __bool__(self) -> bool:
        return bool(self.options.terminate)


def _turned(keys: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """Rotate each channel with its partner. In 8 bits the two share a scale, so their codes turn as they do."""
    cos, sin = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
    first, second = np.split(keys.astype(np.float32), 2, -1)
    turned: np.ndarray = np.concatenate([first * cos - second * sin, second * cos + first * sin], -1)
    return np.rint(turned).clip(-127, 127) if keys.dtype == np.int8 else turned


class Generator:
    """Not safe for two threads at once."""

    def __init__(self, model: str, *, context: int = 4096, threads: int = 0) -> None:
        self.record = BuildRecord.check(model)
        self.context = min(context, self.record.positions)
        self.tokens: list[int] = []  # What the cache holds.
        self.strength = 0.0  # Of an adjustable adapter, for the tokens that are read from now on.
        self._closed = False
        folder = generator_folder(model)
        words = self._words = ChatTokenizer(Tokenizer.from_file(str(folder / "tokenizer.json")), self.record.turns)
        self.before_system, self.before_first = words.before_system, words.before_first
        self.before_user, self.before_reply = words.before_user, words.before_reply

        self._session, self._weights = open_large_session(folder / GRAPH, folder / WEIGHTS, threads=threads)
        slots = [value for value in self._session.get_inputs() if value.name.startswith("past.")]
        room = max(self.context, _LEAST_ROOM)
        shape = (len(slots), 1, slots[0].shape[1], room, slots[0].shape[3])  # Keys and values alternate.
        # A plain mapping takes memory only as tokens fill it; numpy's own would ask for huge pages.
        dtype = np.dtype(_CACHE_TYPES[slots[0].type])
        self._cache = np.frombuffer(mmap.mmap(-1, dtype.itemsize * int(np.prod(shape))), dtype).reshape(shape)
        self._binding = self._session.io_binding()
        for slot, buffer in enumerate(self._cache):
            value = ort.OrtValue.ortvalue_from_numpy(buffer)
            self._binding.bind_ortvalue_input(f"past.{slot}", value)
            self._binding.bind_ortvalue_output(f"present.{slot}", value)
        self._is_adjustable = any(value.name == "strength" for value in self._session.get_inputs())
        self._vocabulary = self._session.get_outputs()[-1].shape[-1]
        self._latest: tuple[int, NDArray[np.float32]] | None = None  # The last run's length, and its last logits.
        self._phrases, self._prepared, costs = Phrases(), folder / "opening.npz", USUAL_COSTS
        # Without the file, or if its CRC fails, all that it holds is just read.
        with suppress(*UNREADABLE), np.load(self._prepared) as saved:
            opening, *lasting = (Phrase.of(saved, str(number)) for number in range(saved["count"]))
            self._phrases, costs = Phrases(lasting), saved["costs"].tolist()
            self._append(opening)
        self._guesser = Guesser(dict(np.load(folder / GUESSES)) if GUESSES in self.record.files else {}, costs)

    def prepare(
        self, opening: Sequence[int], phrases: Sequence[Sequence[int]] = (), primers: Sequence[Sequence[int]] = ()
    ) -> None:
        """Save the cache of the tokens that every chat begins with and of stock phrases, and the costs of steps.

        `primers` are the beginnings of other prompts. None of the tokens may be the user's.
        """
        self.tokens, self._phrases = [], Phrases()
        self.read(opening)
        kept = [self.phrase(0, len(opening)), *filter(None, (self._apart((), one) for one in primers))]
        self.strength = 1.0  # The phrases are hints, which the adapter is there to follow.
        kept += filter(None, (self._apart(opening, one) for one in phrases))
        arrays = {key: array for number, phrase in enumerate(kept) for key, array in phrase.arrays(str(number)).items()}
        np.savez(self._prepared, allow_pickle=False, count=len(kept), costs=self._step_costs(opening), **arrays)

    def _step_costs(self, opening: Sequence[int]) -> list[float]:
        """The least seconds for a step of one token, of two, and so on."""

        def seconds(size: int) -> float:
            started = perf_counter()
            self.logits([*opening, *[opening[0]] * size], rows=size)
            self._latest = None
            return perf_counter() - started

        sizes = range(1, len(USUAL_COSTS) + 1)
        return list(np.min([list(map(seconds, sizes)) for _ in range(_TIMINGS)], axis=0))

    def phrase(self, start: int, end: int) -> Phrase:
        """A copy of part of the cache."""
        cached = self._cache[:, :, :, start:end].copy()
        return Phrase(tuple(self.tokens[start:end]), start, cached, self.record.files[WEIGHTS])

    def know(self, phrase: Phrase) -> None:
        """From now on, copy this phrase into a prompt that holds it. One that other weights read is ignored."""
        if phrase.weights == self.record.files[WEIGHTS]:
            self._phrases.add(phrase)

    def read_apart(self, opening: Sequence[int], tokens: Sequence[int], interrupt: Interrupt | None = None) -> None:
        """Know these tokens as they read right after `opening`, and so without whatever a prompt puts between."""
        if not self._phrases.has(tokens) and (phrase := self._apart(opening, tokens, interrupt)):
            self.know(phrase)

    def _apart(
        self, opening: Sequence[int], tokens: Sequence[int], interrupt: Interrupt | None = None
    ) -> Phrase | None:
        end = len(opening) + len(tokens)
        with self.borrowing(self.shared(opening), end):
            is_read = self.logits([*opening, *tokens], interrupt) is not None
            return self.phrase(len(opening), end) if is_read else None

    @contextmanager
    def borrowing(self, start: int, end: int) -> Iterator[None]:
        """Lend these places in the cache to another prompt, and then put back what they held."""
        held, end = self.tokens, min(end, len(self.tokens))
        self.tokens, borrowed = held[:start], self.phrase(start, end).cache
        try:
            yield
        finally:
            if len(held) > start:
                self.tokens, self._cache[:, :, :, start:end], self._latest = held, borrowed, None

    def forget(self, kept: int) -> None:
        """Lose all but the first tokens and the stock phrases."""
        del self.tokens[kept:]
        self._phrases.forget_passing()

    def encode(self, text: str) -> list[int]:
        return self._words.encode(text)

    def decode(self, tokens: Sequence[int]) -> str:
        return self._words.decode(tokens)

    def read(self, prompt: Sequence[int], interrupt: Interrupt | None = None) -> None:
        """Make the cache begin with `prompt`."""
        if self.tokens[: len(prompt)] != list(prompt):
            self.logits(prompt, interrupt)

    def logits(
        self, prompt: Sequence[int], interrupt: Interrupt | None = None, *, rows: int = 1
    ) -> NDArray[np.float32] | None:
        """[rows, vocabulary] for the prompt's last tokens, or None if interrupted."""
        if self._closed:
            raise ValueError("The generator is closed.")
        if len(prompt) > self.context:
            raise ValueError(f"A prompt of {len(prompt)} tokens does not fit in a context of {self.context}.")
        if self._latest and rows == 1 and self._latest[0] == len(prompt) and self.tokens == list(prompt):
            return self._latest[1]
        interrupt, self._latest = Interrupt() if interrupt is None else interrupt, None
        del self.tokens[min(self.shared(prompt), len(prompt) - rows) :]
        while found := self._phrases.first_in(prompt[:-rows], len(self.tokens)):
            start, phrase = found
            if start > len(self.tokens) and self._read_on(prompt[:start], 1, interrupt) is None:
                return None
            del self.tokens[start:]
            self._append(phrase)
        logits = self._read_on(prompt, rows, interrupt)
        self._latest = None if logits is None else (len(prompt), logits[-1:])
        return logits

    def shared(self, prompt: Sequence[int]) -> int:
        """How many of a prompt's first tokens the cache holds."""
        differing = (i for i, (held, wanted) in enumerate(zip(self.tokens, prompt, strict=False)) if held != wanted)
        return next(differing, min(len(prompt), len(self.tokens)))

    def _append(self, phrase: Phrase) -> None:
        self._place(phrase.cache, len(self.tokens), read_at=phrase.read_at)
        self.tokens += phrase.tokens

    def _read_on(self, prompt: Sequence[int], rows: int, interrupt: Interrupt) -> NDArray[np.float32] | None:
        while len(prompt) - len(self.tokens) > _CHUNK + max(rows, _CHUNK // 4):
            if self._run(prompt[len(self.tokens) :][:_CHUNK], 1, interrupt) is None or interrupt.after_run:
                return None
        return self._run(prompt[len(self.tokens) :], rows, interrupt)

    def _run(self, tokens: Sequence[int], rows: int, interrupt: Interrupt) -> NDArray[np.float32] | None:
        length = len(self.tokens) + len(tokens)
        logits = np.empty((1, rows, self._vocabulary), np.float32)
        self._binding.bind_cpu_input("tokens", np.array([tokens], np.int64))
        self._binding.bind_cpu_input("last", np.array([length - 1], np.int32))
        self._binding.bind_cpu_input("length", np.array(length, np.int32))
        self._binding.bind_cpu_input("rows", np.arange(len(tokens) - rows, len(tokens), dtype=np.int64))
        if self._is_adjustable:
            self._binding.bind_cpu_input("strength", np.array(self.strength, np.float32))
        self._binding.bind_ortvalue_output("logits", ort.OrtValue.ortvalue_from_numpy(logits))
        try:
            self._session.run_with_iobinding(self._binding, interrupt.options)
        except RuntimeError:
            if interrupt:
                return None
            raise
        self.tokens += tokens
        return logits.reshape(rows, -1)

    def generate(
        self, prompt: Sequence[int], sampler: Sampler, interrupt: Interrupt | None = None, *, limit: int | None = None
    ) -> Iterator[tuple[int, str]]:
        """Each new token with its text, which is empty until a character is whole."""
        stream = DecodeStream(skip_special_tokens=False)
        reply: list[int] = []
        room = min(self.context - len(prompt), self.context if limit is None else limit)
        while len(reply) < room:
            text = [*prompt, *reply]
            guess = self._guesser.guess(text)[: room - len(reply) - 1] if reply else []
            logits = self.logits(text + guess, interrupt, rows=1 + len(guess))
            if logits is None:
                return
            for row, guessed in zip(logits, [*guess, None], strict=True):
                if (token := sampler.choose(row, reply)) in self._words.stops:
                    return
                reply.append(token)
                yield token, self._words.piece(stream, token)
                if token != guessed or interrupt:
                    break

    def drop(self, start: int, end: int) -> None:
        """Cut tokens out of the cache, and turn the keys after them to their new positions, to save reading them."""
        held, moved = len(self.tokens), len(self.tokens) - end
        if moved > 0:
            self._place(self._cache[:, :, :, end:held], start, read_at=end)
        del self.tokens[start:end]

    def _place(self, cached: np.ndarray, start: int, *, read_at: int) -> None:
        """Put the cache of tokens that were read at one position at another, turning their keys to match."""
        angles = (start - read_at) * np.array(self.record.frequencies)
        for slot, part in enumerate(cached):
            rotated = start != read_at and slot % 2 == 0 and slot // 2 not in self.record.unrotated_layers
            self._cache[slot, :, :, start : start + part.shape[2]] = _turned(part, angles) if rotated else part

    def close(self) -> None:
        """Give the weights' and the cache's memory back to the system. Only `encode` and `decode` work afterwards."""
        if not self._closed:
            self._closed, self.tokens, self._phrases = True, [], Phrases()
            del self._binding, self._session, self._weights, self._cache  # In this order: each uses the next.
            release_freed_memory()
