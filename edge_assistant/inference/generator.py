"""The language model. It keeps one KV cache, and reads only the part of a prompt that differs from what it holds."""

import mmap
from collections.abc import Iterator, Sequence
from contextlib import suppress
from zipfile import BadZipFile

import numpy as np
import onnxruntime as ort
from numpy.typing import NDArray
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

from edge_assistant.inference.build_record import GRAPH, WEIGHTS, BuildRecord
from edge_assistant.inference.chat_tokenizer import ChatTokenizer
from edge_assistant.inference.runtime import open_large_session, release_freed_memory
from edge_assistant.inference.sampling import Sampler
from edge_assistant.paths import generator_folder

_CHUNK = 256  # Tokens read in one run; it bounds the memory for activations.


class Interrupt:
    """Ends the generator's work within milliseconds, from any thread."""

    def __init__(self) -> None:
        self.options = ort.RunOptions()
        self.options.log_severity_level = 4

    def set(self) -> None:
        self.options.terminate = True

    def __bool__(self) -> bool:
        return bool(self.options.terminate)


def _guess(text: Sequence[int]) -> list[int]:
    """The token that followed the longest earlier copy of the text's ending, if there is one (prompt lookup)."""
    tokens = np.array(text)
    ends = np.flatnonzero(tokens[:-1] == tokens[-1])
    for back in range(1, min(4, len(tokens))):
        longer = ends[(ends >= back) & (tokens[ends - back] == tokens[-1 - back])]
        if not len(longer):
            break
        ends = longer
    return [text[end + 1] for end in ends[-1:]]


def _turned(keys: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """Rotate each channel with its partner. In 8 bits the two share a scale, so their codes turn as they do."""
    cos, sin = np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
    first, second = np.split(keys, 2, -1)
    turned: np.ndarray = np.concatenate([first * cos - second * sin, second * cos + first * sin], -1)
    return np.rint(turned).clip(-127, 127) if keys.dtype == np.int8 else turned


class Generator:
    """Not safe for two threads at once."""

    def __init__(self, model: str, *, context: int = 4096, threads: int = 0) -> None:
        self.record = BuildRecord.check(model)
        self.context = min(context, self.record.positions)
        self.tokens: list[int] = []  # What the cache holds.
        self._closed = False
        folder = generator_folder(model)
        words = self._words = ChatTokenizer(Tokenizer.from_file(str(folder / "tokenizer.json")), self.record.turns)
        self.before_system, self.before_first = words.before_system, words.before_first
        self.before_user, self.before_reply = words.before_user, words.before_reply

        self._session, self._weights = open_large_session(folder / GRAPH, folder / WEIGHTS, threads=threads)
        slots = [value for value in self._session.get_inputs() if value.name.startswith("past.")]
        shape = (len(slots), 1, slots[0].shape[1], self.context, slots[0].shape[3])  # Keys and values alternate.
        # A plain mapping takes memory only as tokens fill it; numpy's own would ask for huge pages.
        dtype = np.dtype(np.int8 if "int8" in slots[0].type else np.float32)
        self._cache = np.frombuffer(mmap.mmap(-1, dtype.itemsize * int(np.prod(shape))), dtype).reshape(shape)
        self._binding = self._session.io_binding()
        for slot, buffer in enumerate(self._cache):
            value = ort.OrtValue.ortvalue_from_numpy(buffer)
            self._binding.bind_ortvalue_input(f"past.{slot}", value)
            self._binding.bind_ortvalue_output(f"present.{slot}", value)
        self._vocabulary = self._session.get_outputs()[-1].shape[-1]
        self._opening = folder / "opening.npz"
        with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile), np.load(self._opening) as saved:
            tokens = saved["tokens"].tolist()  # Without the file, or if its CRC fails, these tokens are just read.
            self._cache[:, :, :, : len(tokens)] = saved["cache"]
            self.tokens = tokens

    def keep_opening(self, tokens: Sequence[int]) -> None:
        """Save the cache of the tokens that every chat begins with. They must hold nothing of the user's."""
        self.read(tokens)
        np.savez(self._opening, tokens=tokens, cache=self._cache[:, :, :, : len(tokens)])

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
        interrupt = Interrupt() if interrupt is None else interrupt
        differing = (i for i, (held, wanted) in enumerate(zip(self.tokens, prompt, strict=False)) if held != wanted)
        del self.tokens[min(next(differing, len(prompt)), len(prompt) - rows) :]
        while len(prompt) - len(self.tokens) > _CHUNK + rows:
            if self._run(prompt[len(self.tokens) :][:_CHUNK], 1, interrupt) is None:
                return None
        return self._run(prompt[len(self.tokens) :], rows, interrupt)

    def _run(self, tokens: Sequence[int], rows: int, interrupt: Interrupt) -> NDArray[np.float32] | None:
        length = len(self.tokens) + len(tokens)
        logits = np.empty((1, rows, self._vocabulary), np.float32)
        self._binding.bind_cpu_input("tokens", np.array([tokens], np.int64))
        self._binding.bind_cpu_input("last", np.array([length - 1], np.int32))
        self._binding.bind_cpu_input("length", np.array(length, np.int32))
        self._binding.bind_cpu_input("rows", np.arange(len(tokens) - rows, len(tokens), dtype=np.int64))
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
            guess = _guess(text) if reply else []  # Two tokens take little longer than one.
            logits = self.logits(text + guess, interrupt, rows=1 + len(guess))
            if logits is None:
                return
            for row in logits:
                if (token := sampler.choose(row, reply)) in self._words.stops:
                    return
                reply.append(token)
                yield token, self._words.piece(stream, token)
                if [token] != guess or len(reply) == room or interrupt:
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
            rotated = slot % 2 == 0 and slot // 2 not in self.record.unrotated_layers
            self._cache[slot, :, :, start : start + part.shape[2]] = _turned(part, angles) if rotated else part

    def close(self) -> None:
        """Give the weights' and the cache's memory back to the system. Only `encode` and `decode` work afterwards."""
        if not self._closed:
            self._closed, self.tokens = True, []
            del self._binding, self._session, self._weights, self._cache  # In this order: each uses the next.
            release_freed_memory()
