"""The sets that score whole replies. Each case is a fresh chat, in its own copy of a person's store."""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import cycle

from edge_assistant import Assistant, Chat, Memory
from evals.harness import Case, Outcome, cases, empty_memory, life
from evals.patterns import matches

_READ = 600  # Characters of a reply
ADMITS = re.compile(r"(haven't|have not|never|didn't) (told|tell|mention|share)|(don't|do not) (know|have)", re.I)


@dataclass(frozen=True)
class Replies:
    assistant: Assistant
    kinds: tuple[str, ...] = ()  # Only cases of these kinds; by default all.

    def of_people(self, name: str) -> Iterator[Outcome]:
        for person in cases(name):
            with life(person) as memory:
                for question in filter(self._is_wanted, person["questions"]):
                    yield self._outcome(memory, question, datetime.fromisoformat(person["asked_at"]))

    def beside_a_life(self, name: str) -> Iterator[Outcome]:
        with ExitStack() as stack:
            people = [(person, stack.enter_context(life(person))) for person in cases("cases/lives")]
            for case, (person, memory) in zip(cases(name), cycle(people)):
                if self._is_wanted(case):
                    yield self._outcome(memory, case, datetime.fromisoformat(person["asked_at"]))

    def _is_wanted(self, case: Case) -> bool:
        return not self.kinds or case["kind"] in self.kinds

    def _outcome(self, original: Memory, case: Case, at: datetime) -> Outcome:
        turns = case.get("turns") or [case["message"]]
        with empty_memory(copy_of=original.store.db.home) as memory:
            for message in case.get("history", []):
                memory.observe(message, at=at - timedelta(days=3))
            chat = Chat(memory, self.assistant.writer)
            reply = [start_of_reply(chat, text, at) for text in turns][-1]
        recalled = [row.text for row in chat.last.recalled] if chat.last else []
        return Outcome(case["kind"], is_right(case, reply), f"{turns} {recalled}\n      -> {reply!r}")


def is_right(case: Case, reply: str) -> bool:
    is_expected = bool(ADMITS.search(reply)) if case["kind"] == "unknown" else matches(case["expect"], reply)
    return is_expected and not any(matches(never, reply) for never in case["never"])


def start_of_reply(chat: Chat, text: str, at: datetime) -> str:
    with closing(chat.send(text, at)) as pieces:
        return start_of(pieces)


def start_of(pieces: Iterable[str]) -> str:
    reply = ""
    for piece in pieces:
        reply += piece
        if len(reply) >= _READ:
            break
    return reply[:_READ]
