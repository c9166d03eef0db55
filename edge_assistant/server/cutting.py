"""Ends a reply where the client asked, at a stop sequence or a number of tokens, and counts what it used."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from edge_assistant import Assistant, Text, Usage
from edge_assistant.server.question import Question


@dataclass(frozen=True)
class Ending:
    reason: Literal["stop", "length"]
    prompt_tokens: int
    reply_tokens: int


class Stops:
    """Passes text on up to the first stop sequence, which may come in several pieces."""

    def __init__(self, stops: Sequence[str]) -> None:
        self._stops = stops
        self.held = ""  # It may turn out to begin a stop sequence.
        self.is_reached = False

    def passed(self, piece: str) -> str:
        text = self.held + piece
        if found := [text.index(stop) for stop in self._stops if stop in text]:
            self.held, self.is_reached = "", True
            return text[: min(found)]
        starts = (start for start in range(len(text)) if any(stop.startswith(text[start:]) for stop in self._stops))
        end = next(starts, len(text))
        self.held = text[end:]
        return text[:end]


class Cutter:
    """The generator keeps to the limit by itself, but knows nothing of the words that code adds to a reply."""

    def __init__(self, assistant: Assistant, question: Question) -> None:
        self._assistant, self._question = assistant, question
        self._limit = question.sampling.limit if question.sampling else None
        self._stops = Stops(question.stops)
        self._by_code = self._generated = 0  # Tokens
        self._is_full = False

    @property
    def is_over(self) -> bool:
        return self._is_full or self._stops.is_reached

    @property
    def rest(self) -> str:
        """What is still to send once no more is coming."""
        return self._stops.held

    def passed(self, piece: Text) -> str:
        """The part of a piece that can be sent now."""
        room = None if self._limit is None else self._limit - self._by_code - self._generated
        self._is_full = self._is_full or room == 0
        if self.is_over:
            return ""
        if piece.generated:
            self._generated += 1
            return self._stops.passed(piece.text)
        text, tokens = self._assistant.first_tokens(piece.text, room)
        self._by_code += tokens
        self._is_full = text != piece.text
        return self._stops.passed(text)

    def ending(self, usage: Usage) -> Ending:
        # The generator runs ahead of a cut. Without one its own count is the better: some tokens show no text.
        tokens = self._by_code + (self._generated if self.is_over else usage.reply_tokens)
        ran_out = (self._is_full or usage.reached_limit) and not self._stops.is_reached
        prompt_tokens = usage.prompt_tokens or self._assistant.first_tokens(self._question.text)[1]
        return Ending("length" if ran_out else "stop", prompt_tokens, min(tokens, self._limit or tokens))
