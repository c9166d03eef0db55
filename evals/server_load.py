"""The servers under load, and the time that they add. Each runs as its own command, on a throwaway folder."""

import asyncio
import json
import os
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, pairwise
from pathlib import Path
from random import Random
from secrets import token_urlsafe
from shutil import copytree
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

import httpx
import typer
from mcp import Client, StdioServerParameters

from edge_assistant import Assistant, Chat, Memory, Sampling, Text
from edge_assistant.bench.filling import fill
from edge_assistant.bench.run import percentiles_ms
from edge_assistant.bench.synthetic import Synthetic

app = typer.Typer()
_COMMAND = [sys.executable, "-m", "edge_assistant"]
_TOKENS, _TURNS = 4, 4  # Of a reply, and of a conversation.
_MOVES = ["retry", "edit", *["new"] * 8]
_HANGS_UP = 0.25


@dataclass(frozen=True)
class Running:
    url: str
    token: str
    pid: int

    def client(self) -> httpx.Client:
        headers = {"Authorization": f"Bearer {self.token}"}
        return httpx.Client(base_url=self.url, headers=headers, timeout=600, trust_env=False)

    def megabytes(self) -> int:
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.pid)])) // 1024


@contextmanager
def serving(home: Path, model: str) -> Iterator[Running]:
    token = token_urlsafe()
    line = [*_COMMAND, "--home", str(home), "serve", "--port=0", f"--model={model}"]
    with subprocess.Popen(
        line, stderr=subprocess.PIPE, text=True, env=os.environ | {"EDGE_ASSISTANT_TOKEN": token}
    ) as server:
        assert server.stderr
        try:
            announced = server.stderr.readline()
            url = re.search(r"http://127\.0\.0\.1:\d+/v1", announced)
            if url is None:
                raise RuntimeError(f"The server did not start: {announced}")
            yield Running(url[0], token, server.pid)
        finally:
            server.terminate()
            print(server.stderr.read(), end="", file=sys.stderr)


def pieces(
    client: httpx.Client, texts: list[str], timeout: float = 600, **options: float
) -> Generator[str, None, None]:
    """The streamed reply to the user's and the assistant's texts in turn."""
    messages = [{"role": "assistant" if number % 2 else "user", "content": text} for number, text in enumerate(texts)]
    body = {"model": "edge-assistant", "messages": messages, "stream": True} | options
    with client.stream("POST", "/chat/completions", json=body, timeout=httpx.Timeout(600, read=timeout)) as response:
        response.raise_for_status()
        for line in response.iter_lines():
            if line.startswith("data: {") and (piece := json.loads(line[6:])["choices"][0]["delta"].get("content")):
                yield piece


@dataclass
class Talker:
    """One client. It continues, retries and edits its conversations, and hangs up at random."""

    name: int
    server: Running
    replies: dict[str, str] = field(default_factory=dict)  # What it last received for each of its messages.
    done: Counter[str] = field(default_factory=Counter)
    megabytes: list[int] = field(default_factory=list)  # The server's size after each request.

    def talk(self, requests: int) -> None:
        random, words = Random(self.name), Synthetic(self.name)
        texts: list[str] = []
        with self.server.client() as client:
            for number in range(requests):
                new = f"{words.statement().message} (ticket {self.name}-{number})"
                move = random.choice(_MOVES) if texts else "new"
                if move == "new":
                    texts = [*texts, new] if len(texts) < 2 * _TURNS else [new]
                else:
                    texts = texts[:-1] if move == "retry" else [*texts[:-2], new]
                self.done[move] += 1
                self.replies[texts[-1]] = self._receive(client, texts, random)
                texts.append(self.replies[texts[-1]])
                self.megabytes.append(self.server.megabytes())

    def _receive(self, client: httpx.Client, texts: list[str], random: Random) -> str:
        leaves = random.choice(["waiting", "reading"]) if random.random() < _HANGS_UP else None
        self.done[f"hang-up while {leaves}"] += bool(leaves)
        patience = random.uniform(0.01, 0.5) if leaves == "waiting" else 600
        received: list[str] = []
        stream = pieces(client, texts, patience, max_tokens=_TOKENS, temperature=2, seed=random.getrandbits(32))
        with suppress(httpx.ReadTimeout):
            received.extend(islice(stream, 1 if leaves == "reading" else None))
        stream.close()
        return "".join(received)


@app.command()
def load(model: str = "quality", clients: int = 8, requests: int = 500) -> None:
    """Fails if a message is lost or doubled, or a client got a reply that is not the one saved for its message."""
    with TemporaryDirectory() as folder:
        with serving(Path(folder), model) as server, ThreadPoolExecutor(clients) as threads:
            talkers = [Talker(name, server) for name in range(clients)]
            shares = [len(range(name, requests, clients)) for name in range(clients)]
            list(threads.map(Talker.talk, talkers, shares))
        with Memory.open(folder, read_only=True) as memory:
            chats = [memory.messages(chat.id) for chat in memory.chats()]
    senders = {text: talker.name for talker in talkers for text in talker.replies}
    received = {text: reply for talker in talkers for text, reply in talker.replies.items() if reply}
    saved = Counter(message.text for chat in chats for message in chat if message.role == "user")
    replies = {one.text: next_.text for chat in chats for one, next_ in pairwise(chat) if next_.role == "assistant"}
    faults = {
        "lost": len(senders.keys() - saved.keys()),
        "doubled": saved.total() - len(saved),
        "wrong replies": sum(not replies.get(text, "").startswith(reply) for text, reply in received.items()),
        "chats with two senders": sum(len({senders.get(one.text) for one in chat} - {None}) > 1 for chat in chats),
    }
    print(f"requests: {dict(sum((talker.done for talker in talkers), Counter[str]()))}")
    print(f"{len(senders)} messages in {len(chats)} chats; {len(set(received.values()))} different replies received")
    sizes = talkers[0].megabytes
    print(f"the server's MB after each fifth: {[sizes[(len(sizes) - 1) * fifth // 5] for fifth in range(1, 6)]}")
    print(faults)
    raise typer.Exit(any(faults.values()))


@app.command()
def first_token(model: str = "quality", store: Path | None = None, turns: int = 40) -> None:
    """Each message goes in turn to the server and to the library, which have a copy of STORE each."""
    words, direct, served = Synthetic(), [], []
    with TemporaryDirectory() as one, TemporaryDirectory() as other:
        if store:
            copytree(store, one, dirs_exist_ok=True)
            copytree(store, other, dirs_exist_ok=True)
        with serving(Path(one), model) as server, server.client() as client, Assistant.open(other, model) as assistant:
            assistant.load()
            for turn in range(turns + 1):
                if turn % _TURNS == 0:
                    chat, texts = assistant.new_chat(), []
                texts.append(f"{words.request()} ({turn})")
                direct.append(_until_first(partial(_direct, chat, texts[-1]))[0])
                seconds, reply = _until_first(partial(pieces, client, texts, max_tokens=2, temperature=0))
                served.append(seconds)
                texts.append(reply)
    added = [through - without for through, without in zip(served, direct, strict=True)]
    for name, times in (("the library", direct), ("the server", served), ("the difference", added)):
        print("first token, {}: p50 {:.1f} ms, p95 {:.1f} ms".format(name, *percentiles_ms(times[1:])))


def _direct(chat: Chat, text: str) -> Iterator[str]:
    return (event.text for event in chat.events(text, sampling=Sampling(0, limit=2)) if isinstance(event, Text))


def _until_first(ask: Callable[[], Iterator[str]]) -> tuple[float, str]:
    """The seconds until a reply's first piece, and the whole reply."""
    sleep(0.2)  # The other process's threads spin for a while after their work.
    started, stream = perf_counter(), ask()
    first = next(stream, "")
    return perf_counter() - started, first + "".join(stream)


@app.command()
def recall(store: Path | None = None, messages: int = 100_000, questions: int = 200) -> None:
    """Times the MCP tool from its client. STORE is only read; without one, so many messages are made up."""
    words = Synthetic()
    with TemporaryDirectory() as folder:
        if store is None:
            with Memory.open(folder) as memory:
                fill(memory, iter(words.said, None), messages, encoded=2000)
        else:
            list(islice(iter(words.said, None), 1000))  # Its questions are about what it has said.
        asked = [words.question() for _ in range(questions)]
        seconds, answered = asyncio.run(_recalled(store or Path(folder), asked))
    print("recall: p50 {:.0f} ms, p95 {:.0f} ms".format(*percentiles_ms(seconds)), f"({answered} answered)")


async def _recalled(home: Path, questions: list[str]) -> tuple[list[float], int]:
    line = [*_COMMAND, "--home", str(home), "mcp", "--private"]
    seconds, answered = [], 0
    async with Client(StdioServerParameters(command=line[0], args=line[1:])) as client:
        for question in questions:
            started = perf_counter()
            result = await client.call_tool("recall", {"query": question})
            seconds.append(perf_counter() - started)
            answered += result.structured_content["told"]
    return seconds, answered


if __name__ == "__main__":
    app()
