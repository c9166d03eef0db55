"""Perplexity on Multi-Session Chat under each way to use the earlier sessions, after Xu, Szlam and Weston (2022).

The generator plays the speaker who opens each session. Only that speaker's first turns are scored.
"""

import hashlib
import json
import random
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

import numpy as np
import typer

from edge_assistant.export.public_data import PublicData
from edge_assistant.inference.build_record import BuildRecord
from edge_assistant.inference.shipped import manifest
from edge_assistant.memory.specialists import Specialists
from evals.intervals import ratio_interval
from evals.retriever import Example, Retriever, loss, tune
from evals.ways import Floats, Turn, Ways

Session = list[dict[str, Any]]
Losses = dict[str, list[tuple[int, int, float, int]]]  # By condition: session, turn, nats, tokens

_SYSTEM = "You are a person chatting with a friend. Two other friends show the tone:"
_CUE = "(We meet again.)"  # Stands for the message that a session's opening does not have.
_NONE = "no history"
_PAIRS = (  # Each condition, and the one that it is measured against.
    ("predicted summaries, RAG", "predicted summaries, in the prompt"),
    ("predicted summaries, FiD", "predicted summaries, in the prompt"),
    ("predicted summaries, FiD-RAG", "predicted summaries, in the prompt"),
    ("predicted summaries, FiD-RAG", "predicted summaries, FiD"),
    ("all predicted summaries", "predicted summaries, in the prompt"),
    ("all predicted summaries", "last 512 tokens"),
)
_COLUMNS: dict[str, Callable[[int, int], bool]] = {
    "session 2": lambda session, _: session == 2,
    "session 3": lambda session, _: session == 3,
    "session 4": lambda session, _: session == 4,
    "openings": lambda _, place: place == 0,
    "all": lambda *_: True,
}


class Rows(NamedTuple):
    """The conditions to score."""

    limits: tuple[int, ...]  # Tokens of raw history.
    summaries: tuple[str, ...]
    raw_messages: bool


_MAIN_ROWS = Rows((0, 512), ("predicted",), raw_messages=False)
_EVERY_ROW = Rows((0, 128, 256, 512, 1024), ("gold", "predicted"), raw_messages=True)


class Result(TypedDict):
    """One conversation's."""

    losses: Losses
    replaced: list[int]  # For each turn, how many of the retrieved predicted summaries the tuning replaced.


class Scored(NamedTuple):
    session: int  # From 0, so also the number of earlier sessions.
    place: int
    query: str  # The message; for an opening, the end of the session before.


def conversations_of(data: Path, *, set_aside: bool) -> list[list[Session]]:
    """Each pair of speakers' four sessions, in a fixed shuffled order."""
    pairs = defaultdict(list)
    for row in PublicData(data).msc_rows(set_aside=set_aside):
        pairs[row["initial_data_id"]].append(row["dialog"])
    return [pairs[name] for name in sorted(pairs, key=lambda name: hashlib.sha256(name.encode()).digest())]


class Comparison:
    def __init__(self, ways: Ways, models: Specialists, sample: Session, *, turns: int, top: int) -> None:
        """`sample` is shown in every condition, or raw history would win merely by showing the data set's style."""
        self._ways, self._models, self._turns, self._top = ways, models, turns, top
        system = "\n".join([_SYSTEM, *(f"- {said['text'].strip()}" for said in sample[:6])])
        self._system = (*ways.before_system, *ways.encode(system), *ways.before_first)
        self._question = cache(models.encoder.question)
        self._passage = cache(lambda text: models.encoder.passages([text])[0])

    def _scored(self, sessions: Sequence[Session]) -> Iterator[Scored]:
        for number, session in enumerate(sessions[1:], 1):
            for place in range(0, len(session), 2)[: self._turns]:
                before = session[place - 1 : place] if place else sessions[number - 1][-2:]
                yield Scored(number, place, " ".join(said["text"] for said in before))

    def _pieces(self, session: Session) -> list[list[int]]:
        """The tokens of the cue and of each turn. They begin and end inside a user's turn."""
        ways, pieces = self._ways, [self._ways.encode(_CUE)]
        for place, said in enumerate(session):
            words = ways.encode(said["text"].strip())
            if place % 2 == 0:
                pieces.append([*ways.before_reply, *words, *ways.before_user])
            else:
                pieces.append(words + ways.encode("\n" * (place == len(session) - 1)))
        return pieces

    def _turn(self, sessions: Sequence[Session], at: Scored, history: Sequence[int] = ()) -> Turn:
        session = sessions[at.session]
        so_far = [token for piece in self._pieces(session)[: at.place] for token in piece]
        message = session[at.place - 1]["text"].strip() if at.place else _CUE
        return Turn((*self._system, *history, *so_far), message, session[at.place]["text"].strip())

    def _latest(self, sessions: Sequence[Session], limit: int) -> list[int]:
        """The last whole turns that fit in `limit` tokens."""
        pieces = [piece for session in sessions for piece in self._pieces(session)]
        while sum(map(len, pieces)) > limit:
            del pieces[0]
        return [token for piece in pieces for token in piece]

    def _memories(self, session: Session, kind: str) -> list[str]:
        """At most one for each turn. The friend's are in their own voice, as the app's are."""
        memories = []
        for place, said in enumerate(session):
            if kind == "predicted":
                previous = session[place - 1]["text"] if place else None
                text = " ".join(self._models.summarizer.summarize(said["text"], previous).facts)
            else:
                text = " ".join((said.get("text" if kind == "raw" else "persona_text") or "").split())
            if text:
                memories.append(text if place % 2 else f'You said: "{text}"')
        return memories

    def _stores(self, sessions: Sequence[Session], kind: str) -> list[list[str]]:
        """The memories at the start of each session."""
        stores: list[list[str]] = [[]]
        for session in sessions[:-1]:
            stores.append(list(dict.fromkeys(stores[-1] + self._memories(session, kind))))
        return stores

    def _vectors(self, memories: Sequence[str]) -> Floats:
        return np.array([self._passage(memory) for memory in memories], np.float64)

    def _retrieve(self, query: str, store: Sequence[str], retriever: Retriever) -> tuple[tuple[str, ...], Floats]:
        """The best memories, in the order in which they were said, with their scores."""
        found = retriever.scores(self._question(query), self._vectors(store)) if store else np.zeros(0)
        best = np.sort(np.argsort(-found)[: self._top])
        return tuple(store[place] for place in best), found[best]

    def _candidates(self, query: str, store: Sequence[str]) -> list[str]:
        """The nearest memories, and as many others: the retriever cannot learn to raise what it is never shown."""
        nearest, _ = self._retrieve(query, store, Retriever(temperature=1))
        others = [memory for memory in store if memory not in nearest]
        return [*nearest, *random.Random(query).sample(others, min(self._top, len(others)))]

    def likelihoods(self, sessions: Sequence[Session]) -> list[tuple[str, list[str], Any]]:
        """For tuning: each query, some predicted summaries, and the reply's log-probabilities under each."""
        stores, rows = self._stores(sessions, "predicted"), []
        for at in self._scored(sessions):
            memories = self._candidates(at.query, stores[at.session])
            if len(memories) > 1:
                rows.append((at.query, memories, self._ways.each(self._turn(sessions, at), memories).tolist()))
        return rows

    def example(self, query: str, memories: Sequence[str], likelihoods: Any) -> Example:
        return Example(self._question(query).astype(np.float64), self._vectors(memories), np.array(likelihoods))

    def result(self, sessions: Sequence[Session], tuned: Retriever, rows: Rows) -> Result:
        """The loops are ordered so that each pass shares as much as it can with the one before."""
        losses: Losses = defaultdict(list)
        replaced = []
        in_prompt, fid = cache(self._ways.in_prompt), cache(self._ways.fid)
        stores = {kind: self._stores(sessions, kind) for kind in ("raw", *rows.summaries)}
        scored = list(self._scored(sessions))

        def keep(condition: str, at: Scored, reply: Floats) -> None:
            losses[condition].append((at.session + 1, at.place, -float(reply.sum()), len(reply)))

        for limit in rows.limits:
            for at in scored:
                turn = self._turn(sessions, at, self._latest(sessions[: at.session], limit))
                keep(f"last {limit} tokens" if limit else _NONE, at, in_prompt(turn, ()))
        for at in scored:
            turn = self._turn(sessions, at)
            if rows.raw_messages:
                memories, _ = self._retrieve(at.query, stores["raw"][at.session], tuned.unshifted())
                keep("retrieved raw messages", at, in_prompt(turn, memories))
            for kind in rows.summaries:
                store = stores[kind][at.session]
                memories, found = self._retrieve(at.query, store, tuned.unshifted())
                preferred, _ = self._retrieve(at.query, store, tuned)
                keep(f"{kind} summaries, in the prompt", at, in_prompt(turn, memories))
                keep(f"{kind} summaries, RAG", at, self._ways.rag(turn, memories, found))
                keep(f"{kind} summaries, FiD", at, fid(turn, memories))
                keep(f"{kind} summaries, FiD-RAG", at, fid(turn, preferred))
                if kind == "predicted":
                    replaced.append(len(set(memories) - set(preferred)))
        for kind in rows.summaries:
            for at in scored:
                turn = self._turn(sessions, at, self._ways.encode(" ".join(stores[kind][at.session]) + "\n"))
                keep(f"all {kind} summaries", at, in_prompt(turn, ()))
        return Result(losses=losses, replaced=replaced)


def _sums(results: Sequence[Result], condition: str, column: str) -> Floats:
    """[nats or tokens, conversations]"""
    belongs = _COLUMNS[column]
    by_conversation = [[row[2:] for row in result["losses"][condition] if belongs(*row[:2])] for result in results]
    return np.array([np.sum(rows, 0) for rows in by_conversation]).T


def change(results: Sequence[Result], condition: str, base: str, column: str) -> Floats:
    """The relative change in perplexity from `base` on the same turns, and its interval."""
    nats, tokens = _sums(results, condition, column)
    base_nats, _ = _sums(results, base, column)
    return np.asarray(np.expm1(ratio_interval(nats - base_nats, tokens)))


def _markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


def _perplexities(results: Sequence[Result]) -> str:
    def cell(condition: str, column: str) -> str:
        perplexity, low, high = np.exp(ratio_interval(*_sums(results, condition, column)))
        if condition == _NONE:
            return f"{perplexity:.1f} ({low:.1f} to {high:.1f})"
        _, low, high = change(results, condition, _NONE, column)
        return f"{perplexity:.1f} ({low:+.0%} to {high:+.0%})"

    rows = [[condition, *(cell(condition, column) for column in _COLUMNS)] for condition in results[0]["losses"]]
    tokens = [f"{_sums(results, _NONE, column)[1].sum():.0f}" for column in _COLUMNS]
    return _markdown(["context", *_COLUMNS], [*rows, ["tokens scored", *tokens]])


def _differences(results: Sequence[Result]) -> str:
    def cell(condition: str, base: str, column: str) -> str:
        middle, low, high = change(results, condition, base, column)
        return f"{middle:+.1%} ({low:+.1%} to {high:+.1%})"

    columns = ("openings", "all")
    rows = [[*pair, *(cell(*pair, column) for column in columns)] for pair in _PAIRS]
    return _markdown(["context", "against", *columns], rows)


def summary(results: Sequence[Result]) -> str:
    replaced = np.concatenate([result["replaced"] for result in results])
    return "\n\n".join(
        [
            _perplexities(results),
            f"Perplexity on {len(results)} conversations. Brackets hold 95% bootstrap intervals over conversations: "
            "below the first row, of the paired change from no history.",
            _differences(results),
            f"Tuning changed {np.count_nonzero(replaced)} of {len(replaced)} retrieved sets "
            f"({np.mean(replaced > 0):.0%}), and replaced {replaced.mean():.1f} memories a turn.",
        ]
    )


def _tuning_note(examples: Sequence[Example], tuned: Retriever) -> str:
    tokens = sum(example.likelihoods.shape[1] for example in examples)
    before, after = (np.exp(loss(examples, retriever) / tokens) for retriever in (tuned.unshifted(), tuned))
    return (
        f"Tuned on {len(examples)} turns, at temperature {tuned.temperature}: "
        f"the map takes RAG's perplexity on them from {before:.2f} to {after:.2f}."
    )


def kept(path: Path, compute: Callable[[], Any]) -> Any:
    """The JSON in a file, computed first if the file is missing."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.with_suffix(".part").write_text(json.dumps(compute()))
        path.with_suffix(".part").replace(path)
        print(f"Saved {path}", file=sys.stderr)
    return json.loads(path.read_bytes())


def main(
    data: Path,
    work: Path,
    conversations: int = typer.Option(40, min=1, help="How many set-aside conversations to score."),
    tuning: int = typer.Option(40, min=1, help="How many other conversations tune FiD-RAG's retriever."),
    turns: int = typer.Option(2, min=1, help="Turns scored in each session; the first is its opening."),
    top: int = typer.Option(3, min=1, help="Memories retrieved for each turn."),
    every_row: bool = typer.Option(False, help="Add gold summaries, raw messages and more lengths of history."),
    model: str = "fast",
    threads: int = 0,
    report: bool = typer.Option(False, help="Only print the table of the conversations already scored."),
) -> None:
    """Results are kept in WORK, apart for each set of models and options. Stop and resume at any time."""
    made_from = (BuildRecord.check(model, contents=False), manifest()["encoder"], manifest()["summarizer"], turns, top)
    folder = work / hashlib.sha256(repr(made_from).encode()).hexdigest()[:8]
    rows = _EVERY_ROW if every_row else _MAIN_ROWS
    scored = folder / f"{'every-row' if every_row else 'main-rows'}-tuned-on-{tuning}"
    if not report:
        sample, *training = conversations_of(data, set_aside=False)
        ways = Ways(model, context=4096, threads=threads)
        comparison = Comparison(ways, Specialists(threads), sample[1], turns=turns, top=top)
        examples = [
            comparison.example(*row)
            for number, sessions in enumerate(training[:tuning])
            for row in kept(folder / f"candidates-{number}.json", partial(comparison.likelihoods, sessions))
        ]
        tuned = tune(examples)
        print(_tuning_note(examples, tuned), file=sys.stderr)
        for number, sessions in enumerate(conversations_of(data, set_aside=True)[:conversations]):
            kept(scored / f"{number}.json", partial(comparison.result, sessions, tuned, rows))
    paths = sorted(scored.glob("*.json"), key=lambda path: int(path.stem))[: None if report else conversations]
    if not paths:
        raise typer.BadParameter("Nothing is scored yet with these models and options. Run without --report.")
    print(summary([json.loads(path.read_bytes()) for path in paths]))


if __name__ == "__main__":
    typer.run(main)
