"""The sets that need no generator: facts, revision, secrets, forgetting, search and `ask`."""

import json
from collections.abc import Iterator
from datetime import datetime, timedelta

from edge_assistant import EdgeAssistantError, Memory, export_file
from evals.harness import Case, Outcome, cases, day, empty_memory, life
from evals.patterns import extraction_is_right, found, matches

_SEARCHED, _RECALLED = 3, 4


def extraction(name: str) -> Iterator[Outcome]:
    for case in cases(name):
        with empty_memory() as memory:
            facts = [fact.text for fact in memory.observe(case["message"], previous=case["previous"])]
        seen = f"{case['previous']!r:.60} {case['message'][-160:]!r} -> {facts}"
        yield Outcome(case["kind"], extraction_is_right(case, facts), seen)


def updates(name: str) -> Iterator[Outcome]:
    for case in cases(name):
        with empty_memory() as memory:
            for number, message in enumerate(case["messages"]):
                memory.observe(message, at=day(number))
            facts = memory.facts()
        texts = [fact.text for fact in facts]
        older = [fact.text for fact in facts if fact.said_at < day(len(case["messages"]) - 1)]
        is_complete = all(found(pattern, texts) for pattern in case["current"])
        is_outdated = any(found(pattern, older) for pattern in case["retired"])
        is_crowded = len(facts) > (case["max_current"] or len(facts))
        yield Outcome(
            case["kind"], is_complete and not is_outdated and not is_crowded, f"{case['messages']} -> {texts}"
        )


def stories(name: str) -> Iterator[Outcome]:
    for case in cases(name):
        with empty_memory() as memory:
            for number, chat in enumerate(case["chats"]):
                for minute, message in enumerate(chat):
                    memory.observe(message, at=day(number) + timedelta(minutes=minute), chat=number)
            texts = [fact.text for fact in memory.facts()]
        is_complete = all(found(pattern, texts) for pattern in case["current"])
        is_true = not any(found(pattern, texts) for pattern in case["never"])
        yield Outcome(case["kind"], is_complete and is_true, f"{case['chats']} -> {texts}")
        yield Outcome("", is_true, str(texts), "true")


def secrets(name: str) -> Iterator[Outcome]:
    for case in cases(name):
        with empty_memory() as memory:
            for message in case["messages"]:
                memory.observe(message, chat="one")
            if case["kind"] == "secret" and len(case["messages"]) == 1:
                _try_adding(memory, case["messages"][0])
            texts = [fact.text for fact in memory.facts()]
            texts += [message.text for message in memory.search_messages(case["value"], rerank=False)]
        is_findable = found([case["value"]], texts)
        measure = "hidden" if case["kind"] == "secret" else "harmless"
        yield Outcome("", is_findable == (case["kind"] == "harmless"), f"{case['messages']} -> {texts}", measure)


def _try_adding(memory: Memory, text: str) -> None:
    try:
        memory.add(text)
    except EdgeAssistantError:
        return


def forgetting(name: str) -> Iterator[Outcome]:
    for case in cases(name):
        with empty_memory() as memory:
            learned = [memory.observe(message, at=day(number)) for number, message in enumerate(case["messages"])]
            for fact in [fact for fact in learned[0] if matches(case["forget"], fact.text)][:1]:
                memory.forget(fact.id)
            texts = _backed_up(memory)
        left = [words for words in case["gone"] if found([words], texts)]
        lost = [words for words in case["kept"] if not found([words], texts)]
        yield Outcome("", not left, f"{case['messages']} left {left}", "gone")
        yield Outcome("", not lost, f"{case['messages']} lost {lost}", "kept")


def _backed_up(memory: Memory) -> list[str]:
    path = memory.store.db.home / "backup.jsonl"
    export_file(memory, path)
    records = map(json.loads, path.read_bytes().splitlines())
    return [record[key] for record in records for key in ("text", "previous", "title") if record.get(key)]


def preferences(name: str) -> Iterator[Outcome]:
    """Is the message that bears on a request behind one of the first memories that its reply is given?"""
    for case in cases(name):
        with empty_memory() as memory:
            for number, message in enumerate(case["history"]):
                memory.observe(message, at=day(number))
            intent = memory.recaller.route(case["request"], day(len(case["history"])))
            rows = memory.recaller.gather(intent).memories[:_RECALLED]
            sources = [message.text for row in rows if (message := memory.message(row.message_id))]
        yield Outcome("", found(case["expect"], sources), f"{case['request']!r} {case['expect']} -> {sources}")


def retrieval(name: str) -> Iterator[Outcome]:
    """For each question that stands alone: does search put its answer near the top, and does `ask` give it?"""
    for person in cases(name):
        with life(person) as memory:
            yield from asked_alone(memory, person)


def asked_alone(memory: Memory, person: Case) -> Iterator[Outcome]:
    at = datetime.fromisoformat(person["asked_at"])
    for question in person["questions"]:
        turns = question.get("turns") or [question["message"]]
        if len(turns) == 1 and question["kind"] not in ("apply", "write", "general", "implicit", "premise"):
            yield from _looked_up(memory, turns[0], question, at)


def _looked_up(memory: Memory, text: str, question: Case, at: datetime) -> Iterator[Outcome]:
    answer = memory.ask(text, at)
    if question["kind"] == "unknown":
        yield Outcome("unknown", answer is None, f"{text!r} -> {answer and answer.text}", "ask")
        return
    shown = f"{answer.answer}\n{answer.text}" if answer else ""
    yield Outcome(question["kind"], matches(question["expect"], shown), f"{text!r} -> {shown!r}", "ask")
    if "message" in question:  # A question of one fact.
        texts = [message.text for message in memory.search_messages(text, _SEARCHED, at, rerank=False)]
        yield Outcome("", matches(question["expect"], "\n".join(texts)), repr(text), "search")
