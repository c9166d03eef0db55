"""Perplexity on Multi-Session Chat under each way to use the earlier sessions, after Xu, Szlam and Weston (2022).

The generator plays the speaker who opens each session. Only that speaker's first turns are scored.
"""

import hashlib
import json
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import typer

from edge_assistant.export.public_data import PublicData
from edge_assistant.inference.build_record import BuildRecord
from edge_assistant.inference.shipped import manifest
from edge_assistant.memory.specialists import Specialists
from evals.intervals import ratio_interval
from evals.retriever import Example, scores, tune
from evals.ways import Floats, Turn, Ways

Session = list[dict[str, Any]]
Losses = dict[str, list[tuple[int, int, float, int]]]  # By condition: session, turn, nats, tokens

_SYSTEM = "You are a person chatting with a friend. Two other friends show the tone:"
_CUE = "(We meet again.)"  # Stands for the message that a session's opening does not have.
_NONE = "no history"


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

    def _retrieve(
        self, query: str, store: Sequence[str], k: int, tuned: Floats | None = None
    ) -> tuple[tuple[str, ...], Floats]:
        """The best memories, in the order in which they were said, with their scores."""
        found = scores(self._question(query), self._vectors(store), tuned) if store else np.zeros(0)
        best = np.sort(np.argsort(-found)[:k])
        return tuple(store[place] for place in best), found[best]

    def likelihoods(self, sessions: Sequence[Session]) -> list[tuple[str, tuple[str, ...], Any]]:
        """For tuning: each query, its nearest gold summaries, and the reply's log-probabilities under each."""
        stores, rows = self._stores(sessions, "gold"), []
        for at in self._scored(sessions):
            memories, _ = self._retrieve(at.query, stores[at.session], self._top + 1)
            if memories:
                rows.append((at.query, memories, self._ways.each(self._turn(sessions, at), memories).tolist()))
        return rows

    def example(self, query: str, memories: Sequence[str], likelihoods: Any) -> Example:
        return Example(self._question(query).astype(np.float64), self._vectors(memories), np.array(likelihoods))

    def losses(self, sessions: Sequence[Session], tuned: Floats) -> Losses:
        """The loops are ordered so that each pass shares as much as it can with the one before."""
        losses: Losses = defaultdict(list)
        in_prompt, fid = cache(self._ways.in_prompt), cache(self._ways.fid)
        stores = {kind: self._stores(sessions, kind) for kind in ("raw", "gold", "predicted")}
        scored = list(self._scored(sessions))

        def keep(condition: str, at: Scored, reply: Floats) -> None:
            losses[condition].append((at.session + 1, at.place, -float(reply.sum()), len(reply)))

        for limit in (0, 128, 256, 512, 1024):
            for at in scored:
                turn = self._turn(sessions, at, self._latest(sessions[: at.session], limit))
                keep(f"last {limit} tokens" if limit else _NONE, at, in_prompt(turn, ()))
        for at in scored:
            turn = self._turn(sessions, at)
            memories, _ = self._retrieve(at.query, stores["raw"][at.session], self._top)
            keep("retrieved raw messages", at, in_prompt(turn, memories))
            for kind in ("gold", "predicted"):
                retrieve = partial(self._retrieve, at.query, stores[kind][at.session], self._top)
                memories, found = retrieve()
                keep(f"{kind} summaries, in the prompt", at, in_prompt(turn, memories))
                keep(f"{kind} summaries, RAG", at, self._ways.rag(turn, memories, found))
                keep(f"{kind} summaries, FiD", at, fid(turn, memories))
                keep(f"{kind} summaries, FiD-RAG", at, fid(turn, retrieve(tuned)[0]))
        for kind in ("gold", "predicted"):
            for at in scored:
                turn = self._turn(sessions, at, self._ways.encode(" ".join(stores[kind][at.session]) + "\n"))
                keep(f"all {kind} summaries, without retrieval", at, in_prompt(turn, ()))
        return losses


def table(results: Sequence[Losses]) -> str:
    columns: dict[str, Callable[[int, int], bool]] = {
        "session 2": lambda session, _: session == 2,
        "session 3": lambda session, _: session == 3,
        "session 4": lambda session, _: session == 4,
        "openings": lambda _, place: place == 0,
        "all": lambda *_: True,
    }

    def sums(condition: str, column: str) -> Floats:
        """[nats or tokens, conversations]"""
        kept = [[row[2:] for row in result[condition] if columns[column](*row[:2])] for result in results]
        return np.array([np.sum(rows, 0) for rows in kept]).T

    def cell(condition: str, column: str) -> str:
        (nats, tokens), (base, _) = sums(condition, column), sums(_NONE, column)
        perplexity, low, high = np.exp(ratio_interval(nats, tokens))
        if condition == _NONE:
            return f"{perplexity:.1f} ({low:.1f} to {high:.1f})"
        _, low, high = np.expm1(ratio_interval(nats - base, tokens))
        return f"{perplexity:.1f} ({low:+.0%} to {high:+.0%})"

    rows = [["context", *columns], ["---"] * (len(columns) + 1)]
    rows += [[condition, *(cell(condition, column) for column in columns)] for condition in results[0]]
    rows += [["tokens scored", *(f"{sums(_NONE, column)[1].sum():.0f}" for column in columns)]]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows) + (
        f"\n\nPerplexity on {len(results)} conversations. Brackets hold 95% bootstrap intervals over conversations: "
        "below the first row, of the paired change from no history."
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
    conversations: int = typer.Option(10, min=1, help="How many set-aside conversations to score."),
    tuning: int = typer.Option(8, min=1, help="How many other conversations tune FiD-RAG's retriever."),
    turns: int = typer.Option(2, min=1, help="Turns scored in each session; the first is its opening."),
    top: int = typer.Option(3, min=1, help="Memories retrieved for each turn."),
    model: str = "fast",
    threads: int = 0,
    report: bool = typer.Option(False, help="Only print the table of the conversations already scored."),
) -> None:
    """Results are kept in WORK, apart for each set of models and options. Stop and resume at any time."""
    made_from = (BuildRecord.check(model, contents=False), manifest()["encoder"], manifest()["summarizer"], turns, top)
    folder = work / hashlib.sha256(repr(made_from).encode()).hexdigest()[:8]
    scored = folder / f"tuned-on-{tuning}"
    if not report:
        sample, *training = conversations_of(data, set_aside=False)
        ways = Ways(model, context=4096, threads=threads)
        comparison = Comparison(ways, Specialists(threads), sample[1], turns=turns, top=top)
        examples = [
            comparison.example(*row)
            for number, sessions in enumerate(training[:tuning])
            for row in kept(folder / f"tuning-{number}.json", partial(comparison.likelihoods, sessions))
        ]
        tuned = tune(examples)
        for number, sessions in enumerate(conversations_of(data, set_aside=True)[:conversations]):
            kept(scored / f"{number}.json", partial(comparison.losses, sessions, tuned))
    paths = sorted(scored.glob("*.json"), key=lambda path: int(path.stem))[: None if report else conversations]
    if not paths:
        raise typer.BadParameter("Nothing is scored yet with these models and options. Run without --report.")
    print(table([json.loads(path.read_bytes()) for path in paths]))


if __name__ == "__main__":
    typer.run(main)
