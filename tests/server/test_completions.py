import openai
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edge_assistant.server.cutting import Stops

STORY = "Write a long story about a lighthouse."


@pytest.fixture
def cached(served):
    """Rounding differs a little with how much of a prompt is cached, so replies are compared once all of it is."""
    served.say(STORY, max_tokens=1)


def test_both_models_are_listed_and_no_other_is_accepted(served):
    assert [model.id for model in served.client.models.list()] == ["edge-assistant", "edge-assistant-private"]
    assert served.client.models.retrieve("edge-assistant").object == "model"
    with pytest.raises(openai.NotFoundError, match="edge-assistant-private") as refused:
        served.say("I live in Leeds.", model="edge-assistant-privat")
    assert (refused.value.code, served.saved()) == ("model_not_found", [])


def test_a_stream_adds_up_to_the_whole_reply(served, cached):
    whole = served.create(STORY, max_tokens=5)
    *chunks, last = served.create(STORY, max_tokens=5, stream=True, stream_options={"include_usage": True})
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == whole.choices[0].message.content != ""
    assert (whole.choices[0].finish_reason, chunks[-1].choices[0].finish_reason) == ("length", "length")
    assert (last.choices, last.usage, len({chunk.id for chunk in chunks})) == ([], whole.usage, 1)
    assert whole.usage.completion_tokens == 5 == whole.usage.total_tokens - whole.usage.prompt_tokens
    assert all(chunk.choices and not chunk.usage for chunk in served.create(STORY, stream=True))


def test_a_reply_ends_before_its_stop_sequence(served, cached):
    whole = served.say(STORY, max_tokens=8)
    stop = whole[len(whole) // 2 :][:6]
    cut = served.create(STORY, max_tokens=8, stop=stop).choices[0]
    assert (cut.message.content, cut.finish_reason) == (whole.partition(stop)[0], "stop")


@given(st.lists(st.text("abc", max_size=3)), st.text("abc", min_size=1, max_size=4))
def test_a_stop_sequence_is_found_however_the_text_is_split(pieces, stop):
    stops = Stops([stop])
    sent = "".join(stops.passed(piece) for piece in pieces if not stops.is_reached)
    assert sent + stops.held == "".join(pieces).partition(stop)[0]


def test_a_seed_repeats_a_sampled_reply(served, cached):
    replies = [served.say(STORY, temperature=2, seed=seed, max_tokens=5) for seed in (-1, 7, -1)]
    assert replies[0] == replies[2] != replies[1]


def test_words_that_code_wrote_are_counted_and_cut_too(served):
    request = "Forget that I live in Leeds."
    whole, cut = served.create(request, max_tokens=None), served.create(request, max_completion_tokens=2)
    assert whole.choices[0].message.content.startswith(cut.choices[0].message.content)
    assert (whole.choices[0].finish_reason, cut.choices[0].finish_reason) == ("stop", "length")
    assert whole.usage.completion_tokens > cut.usage.completion_tokens == 2
    assert whole.usage.prompt_tokens > 0


def test_system_messages_and_parts_reach_the_generator_and_only_the_parts_are_saved(served, writer):
    parts = [{"type": "text", "text": "Write a poem."}, {"type": "text", "text": "Make it rhyme."}]
    served.say(parts, system="I am a pirate called Flint.")
    generator = writer.loaded()
    assert "I am a pirate called Flint." in generator.decode(generator.tokens)
    assert served.saved() == [["Write a poem.\nMake it rhyme."]]
    assert not any("Flint" in fact.text for fact in served.memory.facts())


def test_what_cannot_be_done_is_refused_by_name(served):
    user = {"role": "user", "content": "I live in Leeds."}
    picture = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:,"}}]}
    for options, param in [
        ({"tools": [{"type": "function", "function": {"name": "f"}}]}, "tools"),
        ({"n": 2}, "n"),
        ({"response_format": {"type": "json_object"}}, "response_format"),
        ({"messages": [picture]}, "messages.0"),
        ({"messages": [{"role": "tool", "content": "4", "tool_call_id": "1"}, user]}, "messages.0"),
        ({"messages": [user, {"role": "assistant", "content": "So"}]}, "messages"),
        ({"messages": [{"role": "user", "content": " "}]}, "messages"),
        ({"messages": [{"role": "user", "content": "a" * 200_001}]}, "messages"),
        ({"messages": []}, "messages"),
        ({"max_tokens": 0}, "max_tokens"),
        ({"temperature": "hot"}, "temperature"),
    ]:
        with pytest.raises(openai.BadRequestError) as refused:
            served.create("I live in Leeds.", **options)
        assert (refused.value.param, refused.value.type) == (param, "invalid_request_error")
    for body in (b"", b"{", b"[]", b"\xff", b"[" * 100_000):
        answer = served.http.post("/chat/completions", content=body)
        assert (answer.status_code, set(answer.json()["error"])) == (400, {"message", "type", "param", "code"})
    assert "/v1/chat/completions" in served.http.post("/embeddings").json()["error"]["message"]
    assert served.saved() == []


def test_defaults_that_clients_send_and_half_an_emoji_are_accepted(served):
    body = rb"""{"model": "edge-assistant", "messages": [{"role": "user", "content": "Hello \ud83d", "name": "a"}],
        "max_tokens": 1, "tools": [], "n": 1, "top_p": 0.9, "stop": null, "user": "a", "temperature": 1}"""
    assert served.http.post("/chat/completions", content=body, timeout=None).status_code == 200
    assert served.saved() == [["Hello \ufffd"]]
