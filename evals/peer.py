"""Edge Assistant against llama.cpp, turn about in one run: the same base model, threads, messages and stored history.

The peer keeps its prompt cache, and adds the three best stored messages (our search, not reranked) to each turn, so
that the cache stays valid. Build it from source, since ready-made builds can be several times slower:

    pip download --no-deps --no-binary llama-cpp-python llama-cpp-python==0.3.38
    tar xf llama_cpp_python-0.3.38.tar.gz
    CMAKE_ARGS="-DGGML_NATIVE=ON -DLLAVA_BUILD=OFF" pip install llama_cpp_python-0.3.38.tar.gz sentencepiece

Convert the weights that `edge-assistant setup` left in the hub cache, quantize them, and run on a quiet machine:

    python llama_cpp_python-0.3.38/vendor/llama.cpp/convert_hf_to_gguf.py --outtype f16 --outfile f16.gguf \\
        ~/.cache/huggingface/hub/models--ibm-granite--granite-3.3-2b-instruct/snapshots/*
    python -m evals.peer quantize f16.gguf q4_0.gguf
    python -m evals.peer compare q4_0.gguf CASES/recall.jsonl DATA
"""

import os
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import datetime
from enum import StrEnum
from functools import partial
from itertools import islice, takewhile
from pathlib import Path
from shutil import copytree
from statistics import median
from tempfile import TemporaryDirectory, mkdtemp
from time import perf_counter, sleep
from typing import Annotated, Any

import llama_cpp
import numpy as np
import typer

from edge_assistant import Assistant, Chat, Memory
from edge_assistant.bench.components import first_prompt, timed
from edge_assistant.bench.run import describe_machine, percentiles_ms
from edge_assistant.bench.user import timed_reply, type_out
from edge_assistant.export.public_data import PublicData, read_rows
from edge_assistant.inference.generator import Generator
from edge_assistant.inference.sampling import Sampler
from edge_assistant.paths import generator_folder

app = typer.Typer(rich_markup_mode=None)
Side = Callable[[str], float | None]  # Measures one message. None if the generator wrote nothing.
_GREETING = "Hello."  # An untimed first turn, so that each side has read its system prompt.
_ANSWER_TOKENS = 64  # Where both sides' whole answers are cut off.
_STORIES = [f"Write a long story about a {who}." for who in ("lighthouse keeper", "lost robot", "night train")]
_SHORT = ["Name the capital of Peru.", "How many legs has a spider?", "Which planet is the largest?"]
# The peer's is one line, since it keeps no cache of ours between processes, and needs none of our rules.
_PEER_SYSTEM = "You are a helpful assistant who remembers what the user has told you. Answer briefly."
# No search and no store, which favours the peer.
_COLD_PEER = """
import sys, llama_cpp
path, threads, system, text = sys.argv[1:]
llama = llama_cpp.Llama(path, n_ctx=2048, n_threads=int(threads), n_threads_batch=int(threads), verbose=False)
messages = [{"role": "system", "content": system}, {"role": "user", "content": text}]
for chunk in llama.create_chat_completion(messages, max_tokens=64, temperature=0.2, stream=True):
    print(chunk["choices"][0]["delta"].get("content", ""), end="", flush=True)
"""


class Part(StrEnum):
    TYPED = "typed"
    LINE = "line"
    PASTE = "paste"
    ANSWER = "answer"
    DECODE = "decode"
    COLD = "cold"
    KL = "kl"


def peer_tokens(llama: llama_cpp.Llama, prompt: list[int], limit: int) -> Iterator[int]:
    """`generate` reads only what follows the prefix that its cache holds."""
    return islice(takewhile(lambda token: token != llama.token_eos(), llama.generate(prompt, temp=0.2)), limit)


class PeerChat:
    """Our generator lends its tokenizer and template, so that both sides read the same tokens for the same text."""

    def __init__(self, llama: llama_cpp.Llama, generator: Generator, memory: Memory, limit: int) -> None:
        self._llama, self._memory, self._limit = llama, memory, limit
        self._words = generator
        self._tokens = [*generator.before_system, *generator.encode(_PEER_SYSTEM), *generator.before_first]
        self.read: list[int] = []  # The length of each turn's new prompt.

    def first_token(self, text: str) -> float | None:
        return next(iter(self._reply(text)), None)

    def whole_answer(self, text: str) -> float | None:
        return max(self._reply(text), default=None)

    def _reply(self, text: str) -> list[float]:
        """The seconds until each token."""
        started, times = perf_counter(), []
        notes = "".join(f"- {found.text}\n" for found in self._memory.search_messages(text, 3, rerank=False))
        message = [*self._words.encode(f"I told you earlier:\n{notes}\n{text}"), *self._words.before_reply]
        self.read.append(len(message))
        self._tokens += message
        for token in peer_tokens(self._llama, self._tokens.copy(), self._limit):
            times.append(perf_counter() - started)
            self._tokens.append(token)
        self._tokens += self._words.before_user
        return times


def our_first_token(chat: Chat, limit: int, text: str, *, typed: bool = False) -> float | None:
    if typed:
        type_out(chat, text)
    return timed_reply(chat, text, limit).first_token


def our_whole_answer(chat: Chat, text: str) -> float:
    type_out(chat, text)
    return timed_reply(chat, text, _ANSWER_TOKENS).last_text


def alternate(sides: dict[str, Side], texts: Sequence[str]) -> dict[str, list[float | None]]:
    """Each side takes each message in turn, and who goes first rotates."""
    results: dict[str, list[float | None]] = {name: [] for name in sides}
    for turn, text in enumerate(texts):
        for name in np.roll(list(sides), turn).tolist():
            sleep(0.1)  # Lets the last side's threads stop spinning.
            results[name].append(sides[name](text))
        figures = ", ".join(f"{name} {found[-1] or float('nan'):.3f}" for name, found in results.items())
        print(f"  {turn + 1}/{len(texts)}: {figures} s", file=sys.stderr, flush=True)
    return results


def report(title: str, ours: Sequence[float | None], peer: Sequence[float | None]) -> None:
    """Over the turns in which both generators wrote: a reply that our code worded has no first token."""
    if not (pairs := [(a, b) for a, b in zip(ours, peer, strict=True) if a and b]):
        print(f"{title}: no turn in which both generators wrote")
        return
    figures = zip(("median", "p95"), *map(percentiles_ms, zip(*pairs, strict=True)), strict=True)
    text = "; ".join(f"{name} {a:,.0f} ms, peer {b:,.0f} ms, {b / a:.2f}x" for name, a, b in figures)
    print(f"{title}: {text} (n={len(pairs)} of {len(ours)})", flush=True)


def pastes(data: Path, words: int) -> list[str]:
    """The openings of three Wikipedia articles."""
    articles = PublicData(data).json("squad2/dev-v2.0-half.json")["data"][:3]
    texts = [" ".join(paragraph["context"] for paragraph in article["paragraphs"]) for article in articles]
    return [f"Summarize this.\n\n{' '.join(text.split()[:words])}" for text in texts]


def seconds_a_token(tokens: Iterable[object]) -> float | None:
    times = [perf_counter() for _ in tokens]
    return (times[-1] - times[0]) / (len(times) - 1) if len(times) > 1 else None


def bandwidth(threads: int) -> float:
    """Bytes a second that these threads can read from a gigabyte of memory, at best."""
    blocks = np.array_split(np.ones(2**28, np.uint32), threads)
    with ThreadPoolExecutor(threads) as pool:
        return 2**30 / min(timed(lambda: list(pool.map(np.max, blocks))) for _ in range(5))


class Match(ExitStack):
    """Leaving it closes whatever the last part opened."""

    def __init__(self, gguf: Path, model: str, threads: int, limit: int, history: Path) -> None:
        super().__init__()
        self.gguf, self.model, self.threads, self.limit, self.history = gguf, model, threads, limit, history

    def home(self) -> Path:
        """A copy of the stored history, so that no side recalls another's turns."""
        return Path(copytree(self.history, mkdtemp(dir=self.history.parent), dirs_exist_ok=True))

    def assistant(self) -> Assistant:
        return self.enter_context(Assistant.open(self.home(), self.model))

    def generator(self) -> Generator:
        return self.enter_context(closing(Generator(self.model, threads=self.threads)))

    def peer(self, assistant: Assistant, limit: int) -> PeerChat:
        memory = self.enter_context(Memory.open(self.home()))
        peer = PeerChat(self.llama(), assistant.writer.load().result(), memory, limit)
        peer.first_token(_GREETING)
        return peer

    def llama(self, **options: Any) -> llama_cpp.Llama:
        options |= {"n_threads": self.threads, "n_threads_batch": self.threads}
        llama = llama_cpp.Llama(str(self.gguf), n_ctx=4096, seed=0, verbose=False, **options)
        self.callback(llama.close)
        return llama

    def chat(self, parts: Sequence[Part], texts: Sequence[str]) -> None:
        """The peer does the same whether a message was typed or not, so one chat of its own serves several of ours."""
        sides: dict[str, Side] = {}
        for part in parts:
            assistant = self.assistant()
            chat = assistant.new_chat()
            timed_reply(chat, _GREETING, self.limit)
            sides[part] = partial(our_first_token, chat, self.limit, typed=part == Part.TYPED)
        peer = self.peer(assistant, self.limit)
        results = alternate(sides | {"peer": peer.first_token}, texts)
        for part in parts:
            report(f"first token, {part}", results[part], results["peer"])
        print(f"  the peer read a median of {median(peer.read[1:]):.0f} new tokens a turn")

    def answers(self, questions: Sequence[str]) -> None:
        """From Enter to the last word, for typed questions. Every answer counts, whether right or wrong."""
        assistant = self.assistant()
        chat, peer = assistant.new_chat(), self.peer(assistant, _ANSWER_TOKENS)
        timed_reply(chat, _GREETING, self.limit)
        results = alternate({"ours": partial(our_whole_answer, chat), "peer": peer.whole_answer}, questions)
        report("whole answer, typed", results["ours"], results["peer"])

    def decode(self) -> None:
        generator, llama, sampler = self.generator(), self.llama(), Sampler(temperature=0.2, seed=0)
        prompt = partial(first_prompt, generator)
        sides: dict[str, Side] = {
            "ours": lambda text: seconds_a_token(generator.generate(prompt(text), sampler, limit=3 * self.limit)),
            "peer": lambda text: seconds_a_token(peer_tokens(llama, prompt(text), 3 * self.limit)),
        }
        rates = {name: 1 / median(filter(None, found)) for name, found in alternate(sides, _STORIES).items()}
        print(f"decode: {rates['ours']:.1f} tokens/s, peer {rates['peer']:.1f}, {rates['ours'] / rates['peer']:.2f}x")
        best = bandwidth(self.threads)
        for name, weights in (("ours", generator_folder(self.model) / "generator.data"), ("peer", self.gguf)):
            read = rates[name] * weights.stat().st_size
            print(f"  {name}: weights read at {read / 1e9:.1f} GB/s, {read / best:.0%} of numpy's {best / 1e9:.1f}")

    def cold(self) -> None:
        """New processes, with the files in the system's cache. The replies differ in length, so the exits do too."""
        exits: dict[str, list[float | None]] = {"ours": [], "peer": []}

        def run(name: str, command: list[str], text: str) -> float:
            started = perf_counter()
            with subprocess.Popen([sys.executable, *command, text], stdout=subprocess.PIPE) as process:
                assert process.stdout
                process.stdout.read(1)
                first = perf_counter() - started
                process.stdout.read()
            if process.returncode:
                raise subprocess.CalledProcessError(process.returncode, process.args)
            exits[name].append(perf_counter() - started)
            return first

        commands = {
            "ours": ["-m", "edge_assistant", "--home", str(self.home()), "say", "--model", self.model],
            "peer": ["-c", _COLD_PEER, str(self.gguf), str(self.threads), _PEER_SYSTEM],
        }
        results = alternate({name: partial(run, name, command) for name, command in commands.items()}, _SHORT)
        report("cold process, first token", results["ours"], results["peer"])
        report("cold process, exit", exits["ours"], exits["peer"])

    def kl(self, data: Path) -> None:
        from evals.quantization import divergences, reference  # torch and its threads stay out of the timed parts.

        ours: list[float] = []
        peer: list[float] = []
        chats, generator, llama = reference(self.model, data), self.generator(), self.llama(logits_all=True)
        for tokens, expected in chats:
            llama.reset()
            llama.eval(tokens)
            peer += divergences(expected, llama.scores[: len(tokens)]).tolist()
            ours += divergences(expected, generator.logits(tokens, rows=len(tokens))).tolist()
        print(f"KL from float32: {np.mean(ours):.4f}, peer {np.mean(peer):.4f} (n={len(ours)} tokens)")


@app.command()
def compare(
    gguf: Path,
    cases: Path,
    data: Path,
    part: Annotated[list[Part] | None, typer.Option(help="Give it once for each part. Default: all.")] = None,
    model: str = "quality",
    threads: Annotated[int, typer.Option(min=1, help="For both sides. Give the physical cores.")] = os.cpu_count() or 1,
    person: Annotated[int, typer.Option(help="Whose history and questions, counted from 0.")] = 0,
    turns: Annotated[int, typer.Option(min=1, max=16)] = 16,
    reply_tokens: Annotated[int, typer.Option(min=1, max=64, help="Where replies are cut off.")] = 16,
    paste_words: Annotated[int, typer.Option(min=1, max=600)] = 300,
) -> None:
    """CASES is a file of people, each with a history and questions. DATA is the folder of public data sets."""
    parts, case = part or list(Part), read_rows(cases)[person]
    print(f"{describe_machine()['cpu']}, {threads} threads, {model}, llama-cpp-python {llama_cpp.__version__}")
    with TemporaryDirectory() as work:
        match = Match(gguf, model, threads, reply_tokens, Path(work, "history"))
        with Memory.open(match.history) as memory:
            for said in case["history"]:
                memory.observe(said["message"], at=datetime.fromisoformat(said["at"]))
        (match.history / "settings.toml").write_text(f"threads = {threads}\nseed = 0\n", "utf-8")
        questions = [question["message"] for question in case["questions"][:turns]]
        if chats := [name for name in (Part.TYPED, Part.LINE) if name in parts]:
            with match:
                match.chat(chats, questions)
        if Part.PASTE in parts:
            with match:
                match.chat([Part.PASTE], pastes(data, paste_words))
        others: dict[Part, Callable[[], None]] = {
            Part.ANSWER: partial(match.answers, questions),
            Part.DECODE: match.decode,
            Part.COLD: match.cold,
            Part.KL: partial(match.kl, data),
        }
        for name, run in others.items():
            if name in parts:
                with match:
                    run()


@app.command()
def quantize(source: Path, target: Path, threads: int = 1) -> None:
    """Make a Q4_0 file with llama.cpp's own defaults."""
    options = llama_cpp.llama_model_quantize_default_params()
    options.ftype, options.nthread = llama_cpp.LLAMA_FTYPE_MOSTLY_Q4_0, threads
    raise typer.Exit(llama_cpp.llama_model_quantize(bytes(source), bytes(target), options))


if __name__ == "__main__":
    app()
