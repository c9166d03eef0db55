"""One user's sitting: the chat that they are in, and what each command does to it. Every front end runs these."""

from contextlib import closing

from edge_assistant.chat.assistant import Assistant
from edge_assistant.chat.chat import Events
from edge_assistant.chat.commands import Request
from edge_assistant.chat.events import ChatChanged, Learned, NeedsConfirmation, Notice
from edge_assistant.errors import InputError
from edge_assistant.paths import typed_path
from edge_assistant.storage.records import Fact
from edge_assistant.text import moment


class Session:
    def __init__(self, assistant: Assistant, *, resume: bool = False) -> None:
        self.assistant, self.memory = assistant, assistant.memory
        self.chat = assistant.resume_chat() if resume else assistant.new_chat()
        self.undoable: tuple[Fact, ...] = ()  # What was learned last.

    def run(self, request: Request) -> Events:
        """Carry out a message, or a command that is not `on_screen`."""
        with closing(self._events(request)) as events:
            for event in events:
                if isinstance(event, NeedsConfirmation):
                    self.check_writable()
                if isinstance(event, Learned) and event.facts:
                    self.undoable = event.facts
                yield event

    def check_writable(self) -> None:
        if self.chat.private:
            way_out = "Start again without --private" if self.memory.read_only else "Leave it with /private"
            raise InputError(f"Nothing is written or erased in private mode. {way_out} first.")

    def _events(self, request: Request) -> Events:
        name, argument = request
        if name in ("note", "remember", "undo"):
            self.check_writable()
        match name:
            case "say" | "insist":
                return self.chat.events(argument, as_message=name == "insist")
            case "retry":
                return self.chat.retry_events()
            case "note":
                return self.chat.note(argument)
            case "read":
                return self._read(argument)
            case "remember":
                return self._remember(argument)
            case "undo":
                return self._undo(argument)
            case "agenda":
                return self._agenda(argument)
            case "forget":
                return (event for event in [NeedsConfirmation(argument)])
            case "new" | "private" | "resume" | "model":
                return self._move(request)
        raise InputError(f"/{name} works only in the app. Start it with: edge-assistant")

    def _read(self, path: str) -> Events:
        yield self.chat.read(typed_path(path))

    def _remember(self, text: str) -> Events:
        at = moment(None)
        fact = self.memory.add(text, at)
        if fact.said_at == at:
            yield Learned((fact,), tuple(self.memory.replaced_by([fact])))
        else:
            yield Notice(f"Already known: {fact.text}")

    def _agenda(self, days: str) -> Events:
        if days and not (days.isdecimal() and len(days) < 6):
            raise InputError("Use it as: /agenda [DAYS]")
        due = self.memory.agenda(int(days)) if days else self.memory.agenda()
        yield Notice("\n".join(one.line for one in due) or "Nothing is coming up that I know of.")

    def _undo(self, argument: str) -> Events:
        """`argument` may name the facts, since newer ones may be learned while a request waits in a queue."""
        named = [int(id_) for id_ in argument.split()] or [fact.id for fact in self.undoable]
        ids = list(self.memory.store.facts.by_id(named))  # Some may have been erased since.
        if not ids:
            raise InputError("Nothing was just learned. To change older facts, see: edge-assistant memories --help")
        self.undoable = tuple(fact for fact in self.undoable if fact.id not in ids)
        for fact_id in ids:
            yield Notice(f"Not kept: {self.memory.drop(fact_id).text}")

    def _move(self, request: Request) -> Events:
        private = self.chat.private
        match request:
            case ("resume", chat_id):
                self.chat = self.assistant.resume_chat(int(chat_id), private=private)
            case ("private", _) if self.memory.read_only:
                raise InputError("This was started with --private. To save chats, start it again without.")
            case ("model", model):
                self._use_model(model)
            case (name, _):
                self.chat = self.assistant.new_chat(private=not private if name == "private" else private)
        self.undoable = ()
        yield ChatChanged()

    def _use_model(self, model: str) -> None:
        if not model:
            raise InputError("Name a generator. See: edge-assistant models list")
        assistant, private = Assistant(self.memory, model), self.chat.private
        self.assistant.unload()
        is_saved = bool(self.chat.turns())
        self.chat = (
            assistant.resume_chat(self.chat.id, private=private) if is_saved else assistant.new_chat(private=private)
        )
        self.assistant = assistant
