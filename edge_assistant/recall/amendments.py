"""Amounts that the user put right. "It was 170, not 150" may not say what did, so the old number joins the two."""

from dataclasses import replace
from datetime import timedelta

from edge_assistant.memory.amounts import Amount, amount_at, amounts
from edge_assistant.memory.search import redacted
from edge_assistant.recall.evidence import Evidence, Row
from edge_assistant.recall.finder import Finder

CORRECTED_WITHIN = timedelta(days=3)
_CORRECTS = 0.3  # The router's chance
_READ, _LONGEST = 200, 300  # Messages, and characters


def amendment(finder: Finder, row: Row, amount: Amount) -> tuple[Row, Amount] | None:
    """The correction that soon followed a row and names this amount of it, and the amount that it gives instead."""
    told = row.said_at
    for message in finder.store.chats.said_between(told.timestamp(), (told + CORRECTED_WITHIN).timestamp(), _READ):
        text = message.without_secrets
        if message.said_at <= told or len(text) > _LONGEST:
            continue
        values = {one.value for one in amounts(text)}
        new = values - {amount.value}
        if len(values) == 2 and len(new) == 1 and finder.routed(text).corrects > _CORRECTS:
            return Row.of_message(redacted(message)), replace(amount, value=new.pop())
    return None


def with_amendments(finder: Finder, evidence: Evidence) -> Evidence:
    """The generator gets each corrected amount in place of the old one, which it would use even beside a correction."""
    rows, corrections, answer = [], {}, evidence.answer
    for row in evidence.rows:
        text = row.text
        for old in reversed([one for one in amounts(row.text) if one.is_measured]):
            if amended := amendment(finder, row, old):
                correction, new = amended
                corrections[correction.message_id] = correction
                text = f"{text[: old.start]}{new}{text[old.end :]}"
                answer = str(new) if answer and old == amount_at(row.text, answer) else answer
        rows.append(row if text == row.text else replace(row, amended=text))
    shown = {row.message_id for row in rows}
    rows += [row for id_, row in corrections.items() if id_ not in shown]
    return replace(evidence, rows=tuple(rows), answer=answer)
