"""One chat. A turn saves the message, recalls, streams the reply, saves that, and learns."""

import time
from collections.abc import Generator as Stream
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING

from edge_assistant.chat.drafting import Drafter
from edge_assistant.chat.prompt import (
    NEVER_TOLD,
    UNSURE,
    acknowledgement,
    date_text,
    notes_text,
    reply_opening,
    standing_text,
    system_text,
)
from edge_assistant.chat.transcript import Exchange, Transcript
from edge_assistant.errors import InputError
from edge_assistant.inference.generator import Interrupt
from edge_assistant.inference.sampling import Sampler
from edge_assistant.memory.memory import moment
from edge_assistant.memory.recall import Recall, Recalled
from edge_assistant.memory.secrets import find_secrets
from edge_assistant.storage.records import Fact, Message
from edge_assistant.text import MAX_MESSAGE, checked, whole_characters

if TYPE_CHECKING:
    from edge_assistant.chat.assistant import Assistant

_RETRY_TEMPERATURE = 0.7


@dataclass
class Turn:
    """What happened in a turn. It fills in as the reply streams."""

    text: str
    at: datetime
    message: Message | None = None  # None in a private chat.
    reply: str = ""
    reply_id: int | None = None
    recalled: list[Recalled] = field(default_factory=list)
    learned: list[Fact] = field(default_factory=list)
    replaced: list[Fact] = field(default_factory=list)
    secret: bool = False  # The message holds a secret, so it is neither searchable nor recalled.
    cut: bool = False  # The generator read only the start and end of the message.
    stopped: bool = False
    first_token_seconds: float | None = None
    tokens_per_second: float | None = None

    def notices(self) -> list[str]:
        """What the user must be told, beyond the reply."""
        notices = {
            "That looks like a secret. It stays in this transcript, but is never searched or recalled.": self.secret,
            "The message is long, so the reply is based on its start and end only.": self.cut,
        }
        return [notice for notice, applies in notices.items() if applies]


class Chat:
    """Made by `Assistant`. `stop` and `draft` may be called from any thread."""

    def __init__(self, assistant: "Assistant", chat_id: int | None = None, *, private: bool = False) -> None:
        self.id = chat_id  # None until the first message is saved.
        self.private = private
        self.last: Turn | None = None
        self._assistant, self._memory, self._store = assistant, assistant.memory, assistant.memory.store
        self._drafter: Drafter = assistant.drafter
        self._interrupt = Interrupt()
        self._transcript: Transcript | None = None
        self._stamp: tuple[int, date] | None = None
        self._earlier: str | None = None
        self._drafted: tuple[tuple[object, ...], Recall] | None = None

    def draft(self, text: str, at: datetime | None = None) -> None:
        """Work ahead on what the user has typed so far. Returns at once, and stores nothing."""
        if len(text) <= MAX_MESSAGE:
            text = whole_characters(text).strip()
            self._drafter.submit(text, partial(self._work_ahead, text, moment(at)))

    def send(self, text: str, at: datetime | None = None) -> Stream[str, None, None]:
        """Save the message now, and return the reply's pieces. Afterwards `last` describes the turn."""
        started, turn = time.perf_counter(), Turn(checked(text), moment(at))
        self._assistant.end_reply()
        if not self.private:
            turn.message = self._store.chats.add_message(self.id, "user", turn.text, turn.at)
            self.id = turn.message.chat_id
        return self._begin(turn, self._memory.settings.temperature, started)

    def retry(self) -> Stream[str, None, None]:
        """Answer the last message again. The new reply takes the old one's place."""
        self._assistant.end_reply()
        last = self.last
        if last is None or (self._stamp and self._stamp[0] != self._store.erasures()):
            raise InputError("There is no message to answer again.")
        self._drafter.settle()
        if self._transcript and last.reply:
            del self._transcript.exchanges[-1:]
        turn = Turn(last.text, last.at, last.message, reply_id=last.reply_id)
        return self._begin(turn, max(_RETRY_TEMPERATURE, self._memory.settings.temperature), time.perf_counter())

    def stop(self) -> None:
        """End the reply at once, and keep what came."""
        self._interrupt.set()

    def _begin(self, turn: Turn, temperature: float, started: float) -> Stream[str, None, None]:
        self.last, self._interrupt = turn, Interrupt()
        sampler = Sampler(temperature=temperature, seed=self._memory.settings.seed)
        return self._assistant.follow(self._stream(turn, sampler, self._interrupt, started), self.stop)

    def _stream(self, turn: Turn, sampler: Sampler, interrupt: Interrupt, started: float) -> Stream[str, None, None]:
        self._drafter.settle(turn.text.strip())
        finished, exchange = False, None
        try:
            with self._assistant.working:
                transcript, exchange, recall = self._prepare(turn.text.strip(), turn.at, turn.message, sending=True)
            turn.recalled, turn.cut, generator = recall.memories, exchange.cut, self._assistant.generator
            if recall.never_told:
                pieces = iter([(token, generator.decode([token])) for token in generator.encode(NEVER_TOLD)])
            else:
                pieces = generator.generate([*transcript.tokens(), *exchange.tokens], sampler, interrupt)
            count = 0
            while True:
                with self._assistant.working:
                    step = next(pieces, None)
                if step is None:
                    break
                exchange.tokens.append(step[0])
                elapsed = time.perf_counter() - started
                if turn.first_token_seconds is None:
                    turn.first_token_seconds = elapsed
                elif not recall.never_told:
                    turn.tokens_per_second = count / (elapsed - turn.first_token_seconds)
                count += 1
                if piece := step[1] if turn.reply else (exchange.opening + step[1]).lstrip():
                    turn.reply += piece
                    yield piece
            finished = not interrupt
            if finished and not turn.reply and exchange.opening:  # The generator had nothing to add to it.
                turn.reply = exchange.opening
                yield turn.reply
        finally:
            turn.stopped, self._earlier = not finished, turn.text
            if exchange and turn.reply:
                transcript.exchanges.append(exchange)
            self._remember(turn)

    def _remember(self, turn: Turn) -> None:
        store, message = self._store, turn.message
        if message is None:
            turn.secret = bool(find_secrets(turn.text))
            return
        with store.db.transaction():
            # A reply that was written while something was being forgotten may repeat it.
            if turn.reply and self._stamp and self._stamp[0] == store.erasures():
                store.db.rows("DELETE FROM messages WHERE id = ?", turn.reply_id)
                turn.reply_id = store.chats.add_message(message.chat_id, "assistant", turn.reply, turn.at).id
                for fact in filter(None, (memory.fact for memory in turn.recalled)):
                    store.facts.mention(turn.reply_id, fact.id)
        turn.learned = self._memory.learner.learn(message)
        turn.replaced = [old for fact in turn.learned for old in store.facts.replaced_by(fact.id)]
        turn.secret = any(saved.secret for saved in store.chats.where("id = ?", message.id))

    def _work_ahead(self, text: str, at: datetime, interrupt: Interrupt) -> None:
        with self._assistant.working:
            if self._assistant.replying:
                return
            generator = self._assistant.generator
            transcript = self._current(at, None)
            generator.read(transcript.tokens(), interrupt)
            if not text or interrupt:
                return
            _, exchange, recall = self._prepare(text, at, None, sending=False)
            if transcript.fits(exchange) and not recall.never_told:
                # The last word may still grow, unless the text looks finished.
                unsettled = 1 if text[-1] in ".?!" else exchange.after_message + 1
                generator.read([*transcript.tokens(), *exchange.tokens[:-unsettled]], interrupt)

    def _prepare(
        self, text: str, at: datetime, message: Message | None, *, sending: bool
    ) -> tuple[Transcript, Exchange, Recall]:
        transcript = self._current(at, message)
        key = (text, self._stamp, self._earlier, self._store.knowledge())
        if self._drafted is None or self._drafted[0] != key:
            self._drafted = (key, self._memory.recaller.recall(text, at, earlier=self._earlier))
        recall = self._drafted[1]
        hint = ""
        if recall.never_told and transcript.may_answer(text):
            recall, hint = Recall(), UNSURE
        while True:
            fresh = [memory for memory in recall.memories if memory.text not in transcript.noted()]
            answers = [memory for memory in recall.memories if memory.answer]
            opening = reply_opening([*answers, *fresh], text)
            if recall.news:
                opening = acknowledgement(text, private=self.private)
            exchange = transcript.exchange(hint + notes_text(fresh), text, opening)
            exchange.noted = {memory.text for memory in fresh}
            if not sending or transcript.fits(exchange):
                return transcript, exchange, recall
            transcript.make_room(exchange)

    def _current(self, at: datetime, message: Message | None) -> Transcript:
        """The transcript before `message`. It is made anew from the store after an erasure, and on a new day."""
        stamp, old = (self._store.erasures(), at.date()), self._transcript
        if old and stamp == self._stamp:
            return old
        generator, chats = self._assistant.generator, self._store.chats
        last = chats.where("chat_id IS NOT ? ORDER BY time DESC LIMIT 1", self.id)
        system = system_text(self._memory.settings.instructions)
        system += date_text(at.date(), last[0].said_at.astimezone(at.tzinfo).date() if last else None)
        standing = [memory.text for memory in self._memory.recaller.standing()]
        transcript = Transcript(generator, system + standing_text(standing))
        if old and self._stamp and self._stamp[0] == stamp[0]:
            transcript.exchanges = old.exchanges
        else:
            if old:
                generator.tokens.clear()  # Even the tokens that stay were read in the light of what is erased.
            saved = [m for m in chats.messages(self.id or 0, last=40) if not message or m.id < message.id]
            pairs = [
                (a.text, b.text)
                for a, b in pairwise(saved)
                if (a.role, b.role) == ("user", "assistant") and not a.secret
            ]
            transcript.resume(pairs)
            self._earlier = pairs[-1][0] if pairs else None
        self._transcript, self._stamp = transcript, stamp
        return transcript
