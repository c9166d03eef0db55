"""One chat. A turn routes the message, saves it, gathers evidence, words the reply, saves that, and learns."""

from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from inspect import GEN_RUNNING, getgeneratorstate
from pathlib import Path
from time import perf_counter, sleep
from weakref import WeakSet

from edge_assistant.api import Memory
from edge_assistant.chat import history
from edge_assistant.chat.bookmark import Bookmark, ends_with
from edge_assistant.chat.completion import completed
from edge_assistant.chat.events import Done, Event, Learned, NeedsConfirmation, Notice, Recalled, Text, Turn
from edge_assistant.chat.prompt import Exchange, Prompt, exchange_for, expected, system_text
from edge_assistant.chat.reading import PASTED, Desk, DocumentReply, opened
from edge_assistant.chat.reply import Reply
from edge_assistant.chat.writer import Sampling, Writer
from edge_assistant.documents.pastes import is_paste
from edge_assistant.errors import InputError
from edge_assistant.inference.phrases import Phrase
from edge_assistant.recall.evidence import Evidence, Standing
from edge_assistant.recall.intent import Intent
from edge_assistant.storage.records import Message
from edge_assistant.text import checked, moment, whole_characters

Events = Generator[Event, None, None]
SECRET = "That looks like a secret. It stays in this transcript, but is never searched or recalled."
NOT_ERASED = "Nothing has been erased, and this request was not saved. Forgetting needs your confirmation."
_CUT = "The message is long, so the reply is based on its start and end only."
_RETRY_TEMPERATURE = 0.7
_RESUMED_MESSAGES = 40
_WORTH_A_BOOKMARK = 500  # Characters. Fewer are read in under a second.
_SECRET_READ = 300  # Characters. A longer message is searched for secrets only after its reply.


@dataclass
class _Context:
    """What the generator knows of the chat. It is read from the store again after an erasure."""

    erasures: int
    exchanges: list[Exchange]
    resumed: Phrase | None = None  # The cache of the first of them, from a bookmark.
    standing: Standing | None = None
    gathered: dict[object, Evidence] = field(default_factory=dict)  # For the latest draft.
    answered: bool = False  # The last exchange is that of the last message, which a retry takes out.


class Chat:
    """Made by `Assistant`. `stop` and `draft` may be called from any thread."""

    def __init__(self, memory: Memory, writer: Writer, chat_id: int | None = None, *, private: bool = False) -> None:
        self.id = chat_id  # None until the first message is saved.
        self.private = private
        self.instructions = memory.settings.instructions
        self._memory, self._store, self._writer = memory, memory.store, writer
        self._context = _Context(self._store.erasures(), [])
        self._desk = Desk(memory)
        self._asked: Message | None = None  # The last message, if it is saved.
        self._answer_id: int | None = None  # Of its saved reply, which a retry replaces.
        self._reply: Reply | None = None  # The latest.
        self._streams: WeakSet[Events] = WeakSet()  # Weak, so that a reply which nobody reads ends at once.
        if chat_id is not None:
            self._reload()

    @property
    def last(self) -> Turn | None:
        """The latest turn, as far as it has been read."""
        return self._reply.turn if self._reply else None

    def send(self, text: str, at: datetime | None = None) -> Generator[str, None, None]:
        """Save the message now, and return the reply's pieces. `last` describes the turn."""
        return _pieces(self.events(text, at))

    def retry(self) -> Generator[str, None, None]:
        """Answer the last message again. The new reply takes the old one's place."""
        return _pieces(self.retry_events())

    def events(
        self, text: str, at: datetime | None = None, *, sampling: Sampling | None = None, as_message: bool = False
    ) -> Events:
        """As `send`, but yields every event. `as_message` is the user's word that it is no request to forget."""
        started, text, at = perf_counter(), checked(text), moment(at)
        self.finish()
        self._follow_erasures()
        subject = None if as_message else self._memory.to_forget(text, self._earlier())
        if subject is not None:
            return self._follow(Turn(text, at), [NeedsConfirmation(subject), Text(NOT_ERASED), Done()])
        self._save_sent(text, at)
        return self._begin(Turn(text, at), sampling or Sampling(), started)

    def retry_events(self, *, sampling: Sampling | None = None) -> Events:
        started = perf_counter()
        self.finish()
        self._follow_erasures()
        last = self.last
        if last is None or not last.text or last.to_forget is not None:
            raise InputError("There is no message to answer again.")
        if self._context.answered:
            self._context.exchanges.pop()
        sampling = sampling or Sampling(max(_RETRY_TEMPERATURE, self._memory.settings.temperature))
        return self._begin(Turn(last.text, last.at), sampling, started)

    def read(self, path: str | Path) -> Notice:
        """Open a text, Markdown, PDF or Word file, for the next messages to ask about. Nothing of it is saved."""
        return opened(self._desk.open(path))

    def note(self, text: str, at: datetime | None = None) -> Events:
        """Save a message and learn from it, without a reply."""
        text, at = checked(text), moment(at)
        self.finish()
        subject = self._memory.to_forget(text)
        if subject is not None:
            return self._follow(Turn(text, at), [NeedsConfirmation(subject), Done()])
        self._save(text, at)
        return self._follow(Turn(text, at), [*self._learn(self._asked), Done()])

    def keep(self, text: str, *, as_message: bool = False) -> None:
        """Save a message that there is no time to answer. It is learned at the next start."""
        if as_message or not self._memory.is_request_to_forget(text):
            self._save_sent(checked(text), moment())

    def follow(self, earlier: Sequence[tuple[str, str]]) -> None:
        """Have the generator see these messages and replies as the chat so far. Nothing is saved or removed."""
        self.finish()
        self._writer.settle()
        self._follow_erasures()
        self._context.exchanges[:] = history.followed(self._context.exchanges, earlier)
        self._desk.hold([said for said, _ in earlier])
        self._context.answered = False

    def draft(self, text: str, at: datetime | None = None) -> None:
        """Work ahead on what the user has typed so far. Returns at once, and stores nothing."""
        if self._desk.is_empty and not is_paste(text) and not self._is_replying():
            typed, now = whole_characters(text).strip(), moment(at)
            self._writer.draft(typed, lambda: self._drafted_prompt(typed, now))

    def stop(self) -> None:
        """End the reply at once, and keep what came."""
        if self._reply:
            self._reply.stop()

    def finish(self) -> None:
        """End a reply that its reader left unfinished, so that it is saved and its message learned."""
        self.stop()
        for stream in list(self._streams):
            while getgeneratorstate(stream) == GEN_RUNNING:  # Another thread is reading it, and will soon return.
                sleep(0.005)
            with suppress(ValueError):  # That thread went on to the last events.
                stream.close()

    def leave_bookmark(self) -> None:
        """If the generator holds this chat, keep its cache of the end. One that saw anything unsaved is not kept."""
        context, ending = self._context, history.ending(self._context.exchanges)
        if self.private or not self._desk.is_empty or history.length(ending) < _WORTH_A_BOOKMARK:
            return
        if not ends_with(self._store.chats.messages(self.id or 0, last=2 * len(context.exchanges)), context.exchanges):
            return
        prompt = self._drafted_prompt("", moment())
        if prompt and (cache := self._writer.held(prompt, len(ending))):
            Bookmark(ending, cache, context.erasures).save(self._store)

    def turns(self) -> list[Turn]:
        """What the store holds of this chat."""
        return history.saved_turns(self._store, self.id or 0)

    def _is_replying(self) -> bool:
        return self.last is not None and self.last.done is None

    def _route(self, text: str, at: datetime) -> Intent:
        intent = self._memory.recaller.route(text.strip(), at, self._earlier())
        is_legible = len(text) < _SECRET_READ and "foreign" not in intent.flags
        is_secret = is_legible and self._memory.learner.secrets.find(text, self._earlier())
        return replace(intent, flags=intent.flags | {"secret"}) if is_secret else intent

    def _earlier(self) -> str | None:
        exchanges = self._context.exchanges
        return exchanges[-1].said if exchanges else None

    def _save(self, text: str, at: datetime) -> None:
        self._asked, self._answer_id, self._context.answered = None, None, False
        if not self.private:
            self._asked = self._store.chats.add_message(self.id, "user", text, at)
            self.id = self._asked.chat_id

    def _save_sent(self, text: str, at: datetime) -> None:
        """As `_save`, but a long paste is a document, and so not the user's words."""
        if self.private or not is_paste(text):
            self._save(text, at)
            return
        with self._store.db.transaction():
            self._save(text, at)
            if self._asked:
                self._desk.set_aside(self._asked)

    def _begin(self, turn: Turn, sampling: Sampling, started: float) -> Events:
        intent = self._route(self._desk.request_in(turn.text), turn.at)
        steps, given = self._desk.steps(intent), (turn, self._writer, sampling, started)
        self._reply, self._context.answered = DocumentReply(*given, steps) if steps else Reply(*given), False
        stream = self._turn(intent, self._reply)
        self._streams.add(stream)
        return stream

    def _turn(self, intent: Intent, reply: Reply) -> Events:
        context, asked = self._context, self._asked
        try:
            self._writer.settle(intent.text)
            evidence = Evidence() if isinstance(reply, DocumentReply) else self._evidence(intent, reply)
            prompt, standing = self._prompt(intent, evidence)
            yield reply.noted(Recalled(evidence.memories, standing.pinned, (*standing.profile, *standing.wishes)))
            yield from map(reply.noted, reply.word(intent, evidence, prompt))
        finally:
            done = reply.end()
            self._keep_reply(reply, context, asked)
            notices = [Notice(_CUT)] if reply.cut else []
            ending = [reply.noted(event) for event in (*notices, *self._learn(asked), done)]
        if self._writer.is_idle and self._desk.is_empty:
            prompt_to_come = self._drafted_prompt("", intent.at)
            self._writer.draft("", lambda: prompt_to_come)
        yield from ending

    def _follow(self, turn: Turn, events: Sequence[Event]) -> Events:
        """A turn that has already happened."""
        self._reply = Reply(turn, self._writer)
        noted = [self._reply.noted(event) for event in events]
        return (event for event in noted)

    def _evidence(self, intent: Intent, reply: Reply) -> Evidence:
        """The generator cannot count days or add. So a follow-up that code could not work out is restated for it."""
        evidence = self._gather(intent)
        if evidence.is_worked_out or not intent.is_follow_up_for_code:
            return evidence
        question = reply.whole_question(intent.text, [exchange.said for exchange in self._context.exchanges])
        return self._memory.recaller.restated(question, intent.at) or evidence

    def _gather(self, intent: Intent) -> Evidence:
        context = self._context
        asked = (intent.text.rstrip("?"), intent.question, intent.earlier, intent.ask, intent.flags, intent.subjects)
        key = (asked, intent.at.date(), self._store.knowledge())
        evidence = context.gathered.get(key)
        if evidence is None:
            evidence = self._memory.recaller.gather(intent, [exchange.said for exchange in context.exchanges])
            context.gathered = {key: evidence}
        return evidence

    def _prompt(self, intent: Intent, evidence: Evidence) -> tuple[Prompt, Standing]:
        context = self._context
        context.standing = standing = self._memory.recaller.standing(context.standing)
        system = system_text(intent.at.date(), standing, self.instructions)
        now = exchange_for(intent, evidence, standing, self.instructions)
        return Prompt(system, tuple(context.exchanges), now, context.resumed, context.erasures), standing

    def _drafted_prompt(self, text: str, at: datetime) -> Prompt | None:
        """None where the generator will not be needed, or must first lose something that was erased."""
        if self._context.erasures != self._store.erasures():
            return None
        if not text:
            return replace(self._prompt(Intent(text, at), Evidence())[0], now=expected())
        intent = self._route(completed(text, self._memory), at)
        evidence = self._gather(intent)
        return None if evidence.reply else self._prompt(intent, evidence)[0]

    def _keep_reply(self, reply: Reply, context: _Context, asked: Message | None) -> None:
        turn = reply.turn
        if not turn.reply or reply.exchange is None:
            return
        exchange = replace(reply.exchange, shown=(turn.text, turn.reply.strip()))
        context.exchanges[:] = [*context.exchanges[reply.dropped :], exchange]
        context.answered = True
        if asked is None:
            return
        chosen = {row.fact.id for row in turn.given.rows if row.fact}
        standing = {row.fact.id for row in (*turn.given.pinned, *turn.given.background) if row.fact}
        quoted = [row.message.id for row in turn.given.rows if row.message]
        with self._store.db.transaction():
            if context.erasures != self._store.erasures():  # The reply may repeat what was forgotten meanwhile.
                return
            saved = self._store.chats.put_reply(asked, turn.reply, chosen | standing, quoted, self._answer_id)
            self._store.chats.add_standing(saved.id, standing - chosen)
        self._answer_id = saved.id
        self._memory.learner.judge(saved)

    def _learn(self, asked: Message | None) -> list[Event]:
        if asked is None:
            return []
        facts = self._memory.learner.learn(asked)
        events: list[Event] = [Learned(tuple(facts), tuple(self._memory.replaced_by(facts)))]
        events += [Notice(f"Not kept: {text}") for text in self._memory.learner.withdrawn(asked)]
        judged = self._store.chats.get(asked.id)
        if judged is None or not judged.secret:
            return events
        is_set_aside = is_paste(judged.text) and judged.hidden == ((0, len(judged.text)),)
        return [*events, Notice(PASTED if is_set_aside else SECRET)]

    def _follow_erasures(self) -> None:
        if self._context.erasures != self._store.erasures():
            self._reload()

    def _reload(self) -> None:
        """Take up the chat as the store has it now. What a private chat added is lost."""
        with self._store.db.transaction("DEFERRED"):
            messages = self._store.chats.messages(self.id or 0, last=_RESUMED_MESSAGES)
            turns = history.saved_turns(self._store, self.id or 0, last=2)
            bookmark = Bookmark.at_end_of(messages, self._store)
            exchanges = list(bookmark.exchanges) if bookmark else history.resumed(messages)
            self._context = _Context(self._store.erasures(), exchanges, bookmark.cache if bookmark else None)
        self._desk.take_up(messages)
        asked = [message for message in messages[-2:] if message.role == "user"]
        self._asked = asked[-1] if asked and not self.private else None
        self._answer_id = next((message.id for message in messages[-1:] if message.role == "assistant"), None)
        self._reply = Reply(turns[-1], self._writer) if turns else None
        self._context.answered = bool(history.resumed(messages[-2:]))


def _pieces(events: Events) -> Generator[str, None, None]:
    with closing(events):
        yield from (event.text for event in events if isinstance(event, Text))
