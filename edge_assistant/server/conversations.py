"""Gives each question to the right chat, so that a message is saved once and the generator's cache is reused."""

from collections.abc import Generator
from dataclasses import replace
from itertools import takewhile

from edge_assistant import Assistant, Chat, Event
from edge_assistant.server.erased import ErasureWatch
from edge_assistant.server.placing import Place, find_place
from edge_assistant.server.question import PRIVATE, Question
from edge_assistant.text import MAX_MESSAGE, moment

Begun = tuple[Chat, Generator[Event, None, None]]
_OPEN_CHATS = 32


class Conversations:
    """For one thread. The store says what is saved; chats stay open only to keep their prompts the same."""

    def __init__(self, assistant: Assistant) -> None:
        self._assistant, self._erasures = assistant, ErasureWatch(assistant.memory)
        self._open: dict[int | str, Chat] = {}  # By id, or if private by first message. Latest last.

    def begin(self, question: Question) -> Begun:
        """Save the message if it is new and may be saved, and return its chat and the turn's events."""
        memory = self._assistant.memory
        question = replace(question, earlier=self._erasures.surviving(question.earlier))
        if question.is_chore:
            chat = self._prepared(self._assistant.new_chat(private=True), question)
            return chat, chat.events(question.text, sampling=question.sampling, as_message=True)
        if question.model == PRIVATE or memory.read_only:
            return self._unsaved(question)
        place = find_place(memory, question.earlier, question.text, moment())
        if place.is_saved and not place.is_last:  # A saved chat can change only its last reply.
            return self._unsaved(question)
        return self._saved(question, place)

    def read_again(self) -> None:
        """A chore takes the generator's cache, so have the latest chat read again before its next message comes."""
        if self._open:
            next(reversed(self._open.values())).draft("")

    def _unsaved(self, question: Question) -> Begun:
        opening = question.earlier[0].said if question.earlier else question.text
        chat = self._open.pop(opening) if opening in self._open else self._assistant.new_chat(private=True)
        self._keep(opening, chat)
        return chat, self._prepared(chat, question).events(question.text, sampling=question.sampling)

    def _saved(self, question: Question, place: Place) -> Begun:
        chat = self._chat_at(place, question.text)
        self._erasures.watch(question.text)
        if place.is_saved:
            events = self._prepared(chat, question).retry_events(sampling=question.sampling)
        else:
            self._save_unanswered(chat, place)
            events = self._prepared(chat, question).events(question.text, sampling=question.sampling)
        if chat.id is not None:
            self._keep(chat.id, chat)
        return chat, events

    def _chat_at(self, place: Place, text: str) -> Chat:
        if place.chat_id is None:
            return self._assistant.new_chat()
        chat = self._open.pop(place.chat_id, None)
        if chat is None or (place.is_saved and not (chat.last and chat.last.text == text)):
            return self._assistant.resume_chat(place.chat_id)
        return chat

    def _save_unanswered(self, chat: Chat, place: Place) -> None:
        """Messages that came just before this one and have no reply never reached us, as when the queue was full."""
        unanswered = list(takewhile(lambda exchange: not exchange.reply, reversed(place.unsaved)))
        for exchange in reversed(unanswered):
            if len(exchange.said) <= MAX_MESSAGE:  # A longer one was refused when it was sent.
                self._erasures.watch(exchange.said)
                chat.keep(exchange.said)
        if unanswered:
            self._assistant.memory.catch_up()

    def _prepared(self, chat: Chat, question: Question) -> Chat:
        own = self._assistant.memory.settings.instructions
        chat.instructions = "\n".join(filter(None, [own, question.instructions]))
        chat.follow(question.earlier)
        return chat

    def _keep(self, key: int | str, chat: Chat) -> None:
        self._open[key] = chat
        if len(self._open) > _OPEN_CHATS:
            del self._open[next(iter(self._open))]
