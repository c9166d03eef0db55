from contextlib import ExitStack, closing, contextmanager
from threading import Thread

import httpx
import openai
import pytest

from edge_assistant import Assistant, Memory
from edge_assistant.server.answering import Answerer
from edge_assistant.server.listener import Server, listen

TOKEN = "a-token-for-tests"


class Served:
    """A running server, with clients that know only its address."""

    def __init__(self, assistant, port):
        self.assistant, self.memory, self.port = assistant, assistant.memory, port
        url = f"http://127.0.0.1:{port}/v1"
        direct = openai.DefaultHttpxClient(trust_env=False)
        self.client = openai.OpenAI(base_url=url, api_key=TOKEN, max_retries=0, http_client=direct)
        self.http = httpx.Client(base_url=url, headers={"Authorization": f"Bearer {TOKEN}"}, trust_env=False)

    def create(self, *texts, system=None, **options):
        """`texts` are the user's and the assistant's in turn. None stands for a reply that never came."""
        messages = [{"role": "system", "content": system}] if system else []
        for number, text in enumerate(texts):
            if text is not None:
                messages.append({"role": "assistant" if number % 2 else "user", "content": text})
        options = {"model": "edge-assistant", "max_tokens": 3, "temperature": 0, "messages": messages} | options
        return self.client.chat.completions.create(**options)

    def say(self, *texts, **options):
        return self.create(*texts, **options).choices[0].message.content

    def saved(self, role="user"):
        """The texts of each chat, oldest first."""
        chats = sorted(chat.id for chat in self.memory.chats())
        return [[message.text for message in self.memory.messages(id_) if message.role == role] for id_ in chats]

    def close(self):
        self.client.close()
        self.http.close()


@pytest.fixture(scope="session")
def writer(model, tmp_path_factory):
    """One generator for all these tests, since loading it takes longer than most of them."""
    with Memory.open(tmp_path_factory.mktemp("unused")) as memory, Assistant(memory, model) as assistant:
        yield assistant.writer


@pytest.fixture
def start(memory, model, writer):
    @contextmanager
    def running():
        assistant = Assistant(memory, model)
        assistant.writer = writer
        with listen(0) as listener, closing(Answerer(assistant)) as answerer:
            server = Server(answerer, TOKEN)
            thread = Thread(target=server.run, args=([listener],))
            served = clients.enter_context(closing(Served(assistant, listener.getsockname()[1])))
            thread.start()
            try:
                yield served
            finally:
                server.should_exit = True
                thread.join()

    with ExitStack() as clients:
        yield running


@pytest.fixture
def served(start):
    with start() as running:
        yield running
