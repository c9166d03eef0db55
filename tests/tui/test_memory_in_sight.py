from datetime import UTC, datetime

from edge_assistant.bench.filling import fill
from edge_assistant.bench.synthetic import Said
from edge_assistant.tui.browser import PAGE

THEN = datetime(2026, 3, 2, 12, tzinfo=UTC)


def texts(memory):
    return [fact.text for fact in memory.facts()]


def files(home):
    return {path: path.read_bytes() for path in home.rglob("*")}


async def test_recalled_facts_show_with_date_and_source(launch, memory):
    [fact] = memory.observe("I live in Leeds.", at=THEN, chat="old")
    reply = memory.store.chats.add_message("old", "assistant", "A fine conurbation.", THEN)
    memory.store.facts.mention(reply.id, fact.id)
    async with launch() as user:
        await user.send("Where do I live?")
        await user.until(f"recalled  {fact.text} · 2 Mar 2026")
        await user.enter("/why")
        await user.until(f"2 Mar 2026  {fact.text}")
        assert "You said" in user.sees()
        await user.press("escape", "f3")
        await user.paste("conurb")
        await user.until("1 of 2 chats")
        await user.press("enter")
        await user.until(lambda: [turn.reply for turn in user.turns] == ["A fine conurbation."])
        assert user.turns[0].recalled[0].text == fact.text
        await user.send("/new")
        assert not user.turns


async def test_note_remember_and_undo(launch):
    async with launch() as user:
        await user.send("/remember I drink oolong.")
        await user.send("/note I live in Leeds.")
        await user.until("ctrl+t undo")
        assert len(texts(user.memory)) == 2 and not user.turns[-1].reply
        await user.send("/remember I drink oolong.")
        await user.until("Already known")
        await user.press("ctrl+t")
        await user.until("Not kept")
        assert texts(user.memory) == ["I drink oolong."]


async def test_forgetting_in_plain_words(launch, home):
    async with launch() as user:
        await user.send("/note I live in Leeds.")
        await user.enter("Please forget that I live in Leeds")
        await user.until(" to erase")
        await user.press("y", "enter", "escape")
        await user.until("Nothing was forgotten.")
        assert user.typed == "Please forget that I live in Leeds" and "A space in front" in user.sees()
        assert [chat.messages for chat in user.memory.chats()] == [1] and texts(user.memory)
        assert [turn.text for turn in user.turns] == ["I live in Leeds."]
        await user.press("ctrl+u")
        await user.enter("/forget Leeds")
        await user.until(" to erase")
        await user.press("ctrl+y")
        await user.until("Erased")
        await user.press("up")
        assert "Leeds" not in user.sees() and not user.typed
        await user.send("Hello")
        assert user.turns[-1].reply
    assert not any(b"Leeds" in data for data in files(home).values())


async def test_a_space_in_front_sends_what_read_as_a_request_to_forget(launch):
    async with launch() as user:
        await user.enter("Please forget my address")
        await user.until("A space in front")
        await user.press("home", " ")
        await user.send("")
        [chat] = user.memory.chats()
        assert user.memory.messages(chat.id)[0].text.strip() == "Please forget my address"


async def test_why_shows_what_was_given_and_not_what_is_pinned_now(launch, memory):
    fact = memory.add("I drink oolong.")
    memory.pin(fact.id)
    async with launch() as user:
        await user.send("Name a colour.")
        memory.edit(fact.id, "I drink rooibos.")
        await user.enter("/why")
        await user.until("Pinned")
        assert "I drink oolong." in user.sees() and "rooibos" not in user.sees()


async def test_many_rows_are_a_table_and_why_has_them_all(launch, memory):
    fill(memory, (Said(f"Paid £{number} for stamps.") for number in range(1, 26)), 25, encoded=2)
    paid = [message for chat in memory.chats() for message in memory.messages(chat.id)]
    asked = memory.store.chats.add_message("new", "user", "How much have I spent on stamps?", datetime.now(UTC))
    memory.store.chats.put_reply(asked, "£325.", [], [message.id for message in paid])
    async with launch(resume=True, size=(100, 80)) as user:
        assert "recalled  25 memories" in user.sees() and "… and 5 more" in user.sees()
        assert user.sees().count("  Paid £") == 20
        await user.enter("/why")
        await user.until("Paid £25 for stamps.")


async def test_a_wrong_fact_is_dropped_and_its_message_stays(launch):
    async with launch() as user:
        await user.send("/note I live in Leeds.")
        await user.press("f2")
        await user.until("1 fact")
        await user.press("ctrl+t")
        await user.until("What you wrote stays")
        await user.press("enter")
        await user.until("0 facts")
        await user.press("escape")
        await user.until(lambda: "learned" not in user.sees())
        assert "I live in Leeds." in user.sees() and user.memory.chats()[0].messages == 1


async def test_a_chat_is_renamed(launch, memory):
    memory.observe("I live in Leeds.")
    async with launch(resume=True) as user:
        await user.press("f3")
        await user.until("1 message since")
        await user.press("ctrl+r")
        await user.until("Give the chat a title.")
        await user.press("ctrl+u", "enter")
        await user.until("The title is empty.")
        await user.enter("[Home]")
        await user.until(lambda: "[Home]" in user.sees() and "1 message since" in user.sees())
        await user.press("escape")
        await user.until("Edge Assistant  [Home]")
    assert memory.chats()[0].title == "[Home]"


async def test_an_erasure_by_another_process_clears_the_screen(launch, memory):
    [fact] = memory.observe("I live in Leeds.")
    async with launch(resume=True) as user:
        await user.until("Leeds")
        memory.forget(fact.id)
        await user.send("Hello")
        assert "Leeds" not in user.sees()


async def test_the_memory_screen(launch, memory):
    memory.add("I drink oolong.")
    memory.add("My bike is a Brompton.")
    async with launch() as user:
        await user.press("f2")
        await user.until("2 facts")
        await user.press("o", "o", "l", "ctrl+s")
        await user.until("★ I drink oolong.")
        await user.press("enter")
        await user.until("The old wording")
        await user.press("ctrl+u", "enter")
        await user.until("The fact is empty.")
        await user.enter("I drink rooibos.")
        await user.until(lambda: "I drink rooibos." in texts(memory))
        await user.press("ctrl+u")
        await user.until(lambda: "before  " in user.sees() and "Type to search" in user.sees())
        await user.press("ctrl+d")
        await user.until("2 to erase")
        await user.press("ctrl+y")
        await user.until(lambda: "  1 fact" in user.sees())
        assert "oolong" not in user.sees() and texts(memory) == ["My bike is a Brompton."]


async def test_a_large_store_is_listed_a_page_at_a_time(launch, memory):
    fill(memory, (Said(f"Message {number}.", f"Fact {number}.") for number in range(1000)), 1000, encoded=5)
    async with launch() as user:
        await user.press("f2")
        await user.until("1,000 facts")
        assert len(user.app.screen.items) == PAGE
        await user.press(*["pagedown"] * 6)
        await user.until(lambda: len(user.app.screen.items) == 2 * PAGE)


async def test_forgetting_the_open_chat(launch, memory):
    memory.observe("I live in Leeds.")
    async with launch(resume=True) as user:
        await user.press("f3")
        await user.until("1 message since")
        await user.press("ctrl+d")
        await user.until(" to erase")
        await user.press("ctrl+y")
        await user.until("0 chats")
        await user.press("escape", "up")
        assert "Leeds" not in user.sees() and not memory.chats()


async def test_private_mode_writes_nothing(launch, home, tmp_path):
    async with launch() as user:
        await user.send("/remember I drink oolong.")
        await user.send("/private")
        before = files(home)
        await user.send("I live in Leeds.")
        for command in ("/note a", "/remember I sing.", "/forget oolong", "/undo", f"/export {tmp_path}/a.jsonl"):
            await user.send(command)
            await user.until("Nothing ")
            await user.press("ctrl+u")
        await user.press("f2")
        await user.until("1 fact")
        await user.press("ctrl+s")
        await user.until("private mode")
        await user.press("escape")
        assert files(home) == before and not (tmp_path / "a.jsonl").exists()
        await user.send("/private")
        await user.press("up", "up", "up")
        assert "Leeds" not in user.sees()


async def test_a_private_start_creates_no_folder(launch, home):
    async with launch(private=True) as user:
        await user.send("I live in Leeds.")
        await user.send("/private")
        await user.until("started with --private")
        assert user.turns[-1].reply
    assert not home.exists()
