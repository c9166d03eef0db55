"""The queue of questions. One thread answers them in order, and never waits for a client to read."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from threading import Lock

from edge_assistant import Assistant, Chat, Done, EdgeAssistantError, Text
from edge_assistant.server.conversations import Conversations
from edge_assistant.server.cutting import Cutter, Ending
from edge_assistant.server.question import Question
from edge_assistant.server.refusal import Refusal, refusal_for

MAX_QUEUED = 32  # With the one being answered.
_HOW_TO_FORGET = Text(" That cannot be given here. In a terminal, run: edge-assistant forget")


class Job:
    """One question's reply, on its way from the answering thread to the event loop."""

    def __init__(self, question: Question) -> None:
        self.question = question
        self._is_stopped = False
        self._chat: Chat | None = None
        self._lock = Lock()  # So that a late stop cannot reach the chat's next reply.
        self._loop = asyncio.get_running_loop()
        self._items: asyncio.Queue[str | Ending | Refusal] = asyncio.Queue()

    async def next(self) -> str | Ending | Refusal:
        """Pieces of text, and then one Ending or Refusal."""
        return await self._items.get()

    def put(self, item: str | Ending | Refusal) -> None:
        with suppress(RuntimeError):  # The loop has closed, and the message is still to be learned.
            self._loop.call_soon_threadsafe(self._items.put_nowait, item)

    def stop(self) -> None:
        """End the reply, or skip it if it has not begun. The message is saved and learned all the same."""
        with self._lock:
            self._is_stopped = True
            if self._chat:
                self._chat.stop()

    def attach(self, chat: Chat | None) -> None:
        """Name the chat that is replying. It must be let go before it answers anything else."""
        with self._lock:
            self._chat = chat
        if self._is_stopped:
            self.stop()


class Answerer:
    def __init__(self, assistant: Assistant) -> None:
        self._assistant, self._conversations = assistant, Conversations(assistant)
        self._thread = ThreadPoolExecutor(1)
        self._jobs: set[Job] = set()

    def submit(self, question: Question) -> Job:
        if len(self._jobs) >= MAX_QUEUED:
            raise Refusal(429, f"{MAX_QUEUED} requests are waiting already. Nothing was saved.", code="queue_full")
        job = Job(question)
        self._jobs.add(job)
        self._thread.submit(self._work, job)
        return job

    def stop_all(self) -> None:
        """Every client is told at once, since saving the messages that wait can take a while."""
        for job in list(self._jobs):
            job.stop()
            job.put(_stopped())

    def close(self) -> None:
        """Returns when every message that was accepted is saved and learned."""
        self.stop_all()
        self._thread.shutdown()

    def _work(self, job: Job) -> None:
        last: Ending | Refusal
        try:
            last = self._answer(job)
        except Exception as error:
            if not isinstance(error, EdgeAssistantError):
                logging.getLogger(__name__).exception("A turn failed.")
            last = refusal_for(error)
        job.attach(None)
        self._jobs.discard(job)
        if job.question.is_chore and not self._jobs:
            self._conversations.read_again()
        job.put(last)

    def _answer(self, job: Job) -> Ending | Refusal:
        chat, events = self._conversations.begin(job.question)
        job.attach(chat)
        cutter, done = Cutter(self._assistant, job.question), Done()
        with closing(events):
            for event in events:
                if isinstance(event, Done):
                    done = event
                elif isinstance(event, Text) and (text := cutter.passed(event)):
                    job.put(text)
                if cutter.is_over:
                    chat.stop()
        if chat.last and chat.last.to_forget is not None:
            job.put(cutter.passed(_HOW_TO_FORGET))
        if done.stopped and not cutter.is_over:
            return _stopped()
        if cutter.rest:
            job.put(cutter.rest)
        return cutter.ending(done.usage)


def _stopped() -> Refusal:
    return Refusal(503, "The server stopped before the reply was whole.", code="stopped")
