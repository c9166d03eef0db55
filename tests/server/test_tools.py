import sys
from datetime import date, timedelta

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import Implementation

from edge_assistant import Memory, list_imports, undo_import
from edge_assistant.server.tools import memory_server
from edge_assistant.text import moment

DESK = Implementation(name="Desk", version="1")


def connected(memory, **options):
    return Client(memory_server(memory), client_info=DESK, **options)


async def called(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def test_the_tools_are_typed_and_say_what_they_change(memory):
    async with connected(memory) as client:
        tools = (await client.list_tools()).tools
    reads_only = {tool.name: tool.annotations.read_only_hint for tool in tools}
    assert reads_only == {"recall": True, "agenda": True, "profile": True, "remember": False}
    assert all(tool.output_schema and tool.description and tool.annotations.destructive_hint is False for tool in tools)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_what_a_client_writes_bears_its_name_and_can_be_undone(memory, mode):
    own = memory.add("I live in Leeds.")
    async with connected(memory, mode=mode) as client:
        lesson = await called(client, "remember", text="I live in York now.")
    assert "York" in lesson["learned"][0]["text"]
    assert [(old["fact_id"], old["outdated"]) for old in lesson["replaced"]] == [(own.id, True)]
    (written,) = list_imports(memory)
    assert written.source == "the client Desk"
    undo_import(memory, written.id)
    assert memory.facts() == [own]


async def test_recall_gives_what_ask_gives_or_says_that_it_was_never_told(memory):
    (fact,) = memory.observe("My greyhound is called Biscuit.")
    async with connected(memory) as client:
        found = await called(client, "recall", query="What is my greyhound called?")
        missing = await called(client, "recall", query="What is my blood type?")
    assert (found["told"], found["answer"]) == (True, memory.ask("What is my greyhound called?").answer)
    assert (found["sources"][0]["text"], found["sources"][0]["said_at"][:10]) == (fact.text, str(fact.said_at.date()))
    assert missing == {"told": False, "answer": None, "sources": []}


async def test_the_agenda_and_the_profile(memory):
    memory.add("I have a dentist appointment tomorrow.")
    memory.add("I live in Leeds.")
    async with connected(memory) as client:
        (entry,) = (await called(client, "agenda"))["entries"]
        assert await called(client, "agenda", days=0) == {"entries": []}
        groups = (await called(client, "profile"))["groups"]
    assert date.fromisoformat(entry["date"]) == moment().date() + timedelta(days=1)
    assert "I live in Leeds." in [fact["text"] for facts in groups.values() for fact in facts]


async def test_no_tool_returns_a_secret(memory):
    async with connected(memory) as client:
        results = [
            await called(client, "remember", text="I bank with Monzo, and my card number is 4111 1111 1111 1111."),
            await called(client, "recall", query="What is my card number?"),
            await called(client, "recall", query="Who do I bank with?"),
            await called(client, "profile"),
        ]
    assert "Monzo" in str(results) and "4111" not in str(results)


async def test_a_refusal_says_why_and_changes_nothing(memory):
    own = memory.add("I live in Leeds.")
    async with connected(memory) as client:
        for tool, arguments, reason in [
            ("remember", {"text": "Forget that I live in Leeds."}, "Only the user"),
            ("remember", {"text": " "}, "empty"),
            ("recall", {"query": "a" * 200_001}, "limit"),
            ("agenda", {"days": -1}, "from 0"),
        ]:
            result = await client.call_tool(tool, arguments)
            assert result.is_error and reason in result.content[0].text
    assert (memory.facts(), memory.chats()) == ([own], [])


async def test_the_private_command_reads_over_stdio_with_no_generator(home, tmp_path):
    arguments = ["-m", "edge_assistant", "--home", str(home), "mcp", "--private"]
    no_generators = {"EDGE_ASSISTANT_MODELS": str(tmp_path / "none")}
    with Memory.open(home) as memory:
        memory.add("I live in Leeds.")
    before = {path: path.read_bytes() for path in home.iterdir()}
    async with Client(StdioServerParameters(command=sys.executable, args=arguments, env=no_generators)) as client:
        assert "Leeds" in (await called(client, "recall", query="Where do I live?"))["answer"]
        assert "remember" not in [tool.name for tool in (await client.list_tools()).tools]
        assert (await client.call_tool("remember", {"text": "I keep bees."})).is_error
    assert {path: path.read_bytes() for path in home.iterdir()} == before
