import json
import socket
import time
from threading import Event

import openai
import pytest

from edge_assistant import ModelError

STORY = "Write a long story about a lighthouse."


@pytest.fixture
def endless(writer, monkeypatch):
    """Holds each reply to STORY after its first token, until something stops it."""
    generator, begun = writer.loaded(), Event()
    generate = generator.generate

    def held(tokens, sampler, interrupt, **options):
        for step in generate(tokens, sampler, interrupt, **options):
            yield step
            while STORY in generator.decode(tokens) and not interrupt:
                begun.set()
                time.sleep(0.01)

    monkeypatch.setattr(generator, "generate", held)
    return begun


def sent(served, text):
    """A connection on which a whole request has gone out."""
    body = json.dumps({"model": "edge-assistant", "messages": [{"role": "user", "content": text}], "max_tokens": 2})
    connection = socket.create_connection(("127.0.0.1", served.port))
    head = f"Host: localhost\r\nAuthorization: {served.http.headers['Authorization']}\r\nContent-Length: {len(body)}"
    connection.sendall(f"POST /v1/chat/completions HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())
    served.client.models.list()  # The server has read the request by the time that it answers a later one.
    return connection


@pytest.mark.parametrize("streams", [True, False])
def test_hanging_up_stops_the_reply_and_keeps_the_message(served, endless, streams):
    connection = served.create(STORY, stream=True) if streams else sent(served, STORY)
    assert endless.wait(60)
    connection.close()
    assert served.say("Tell a joke.")
    assert served.saved() == [[STORY], ["Tell a joke."]]


def test_requests_wait_in_order_up_to_the_bound(served, endless, monkeypatch):
    monkeypatch.setattr("edge_assistant.server.answering.MAX_QUEUED", 3)
    with served.create(STORY, stream=True):
        sent(served, "I live in Leeds.").close()
        waiting = sent(served, "Tell a joke.")
        with pytest.raises(openai.RateLimitError, match="Nothing was saved"):
            served.say("Write a poem.")
    with waiting:
        assert waiting.recv(12) == b"HTTP/1.1 200"
    assert served.saved() == [[STORY], ["I live in Leeds."], ["Tell a joke."]]
    assert (served.saved("assistant")[1], served.memory.facts()[0].text) == ([], "I live in Leeds.")


def test_stopping_the_server_saves_what_waits_and_tells_each_client(start, endless):
    with start() as served:
        stream, waiting = served.create(STORY, stream=True), sent(served, "Tell a joke.")
    with waiting:
        assert waiting.recv(12) == b"HTTP/1.1 503"
    with pytest.raises(openai.APIError, match="stopped before"):
        list(stream)
    assert served.saved() == [[STORY], ["Tell a joke."]]


def test_a_failed_turn_is_reported_and_its_retry_saves_nothing_twice(served, writer, monkeypatch):
    for error, told in [(ModelError("Run setup."), "Run setup."), (KeyError("Leeds"), "Unexpected KeyError")]:

        def fail(*_, error=error, **__):
            raise error

        with monkeypatch.context() as patch, pytest.raises(openai.InternalServerError, match=told) as failed:
            patch.setattr(writer.loaded(), "generate", fail)
            served.say(STORY, stream=True)
        assert "Leeds" not in failed.value.message
    assert served.say(STORY)
    assert served.saved() == [[STORY]]
