from datetime import UTC, datetime, timedelta

from edge_assistant.tui.browser import PAGE

THEN = datetime(2026, 3, 2, 12, tzinfo=UTC)


def texts(memory):
    return [fact.text for fact in memory.facts()]


def files(home):
    return {path: path.read_bytes() for path in home.rglob("*")}


async def test_recalled_facts_show_with_date_and_source(launch, memory):
    [fact] = memory.observe("I live in Leeds.", at=THEN, chat="old")
    reply = memory.store.chats.add_message("old", "assistant", "A fine city.", THEN)
    memory.store.facts.mention(reply.id, fact.id)
    async with launch() as user:
        await user.send("What do you know about me?")
        await user.until(f"recalled  {fact.text} · 2 Mar 2026")
        await user.enter("/why")
        await user.until("2 Mar 2026, you said: “I live in Leeds.”")
        await user.press("escape", "f3")
        await user.paste("leed")
        await user.until("1 of 2 chats")
        await user.press("enter")
        await user.until(lambda: [entry.reply for entry in user.entries] == ["A fine city."])
        assert user.entries[0].recalled[0].text == fact.text
        await user.send("/new")
        assert not user.entries


async def test_note_remember_and_undo(launch):
    async with launch() as user:
        await user.send("/remember I drink oolong.")
        await user.send("/note I live in Leeds.")
        await user.until("ctrl+t undo")
        assert len(texts(user.memory)) == 2 and not user.entries[-1].reply
        await user.send("/remember I drink oolong.")
        await user.until("Already known")
        await user.press("ctrl+t")
        await user.until("Not kept")
        assert texts(user.memory) == ["I drink oolong."]


async def test_forgetting_in_plain_words(launch, home):
    async with launch() as user:
        await user.send("/note I live in Leeds.")
        await user.enter("Please forget that I live in Leeds")
        await user.until("Messages to erase")
        await user.press("y", "enter", "escape")
        await user.until("Nothing was forgotten.")
        assert len(user.memory.store.chats.where("true")) == 1 and texts(user.memory)
        await user.enter("/forget Leeds")
        await user.until("Messages to erase")
        await user.press("ctrl+y")
        await user.until("Erased 1 fact and 1 message.")
        await user.press("up")
        assert "Leeds" not in user.sees() and not user.typed
        await user.send("Hello")
        assert user.entries[-1].reply
    assert not any(b"Leeds" in data for data in files(home).values())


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
        await user.until("Facts to erase (2)")
        await user.press("ctrl+y")
        await user.until(lambda: "  1 fact" in user.sees())
        assert "oolong" not in user.sees() and texts(memory) == ["My bike is a Brompton."]


async def test_a_large_store_is_listed_a_page_at_a_time(launch, memory):
    with memory.store.db.transaction():
        for number in range(1000):
            memory.store.facts.add(f"Fact {number}.", THEN + timedelta(seconds=number), [])
        memory.store.db.rows("UPDATE facts SET indexed = 1")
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
        await user.until("Messages to erase")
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
        assert user.entries[-1].reply
    assert not home.exists()


async def test_export_and_import(launch, tmp_path):
    backup, listed = tmp_path / "my backup.jsonl", tmp_path / "facts.txt"
    listed.write_text("I drink oolong.\n")
    async with launch() as user:
        await user.send(f"/import {listed}")
        assert texts(user.memory) == ["I drink oolong."]
        backup.write_text("mine")
        for keys, replaced in ((["enter"], False), (["down", "enter"], True)):
            await user.enter(f"/export '{backup}'")
            await user.until("The file exists")
            await user.press(*keys)
            await user.idle()
            assert ("oolong" in backup.read_text()) == replaced
        await user.send(f"/import {tmp_path}/absent")
        await user.until("is not a file")


async def test_an_encrypted_backup(launch, memory, tmp_path):
    memory.add("I drink oolong.")
    backup = tmp_path / "backup.jsonl.age"
    async with launch() as user:
        await user.enter("/export")
        await user.until("edge-assistant-20")
        await user.press("ctrl+u")
        await user.enter(str(backup))
        for advice in ("Without it", "Type it again"):
            await user.until(advice)
            await user.enter("open sesame")
        await user.idle()
        assert b"oolong" not in backup.read_bytes()
        await user.enter(f"/import {backup}")
        await user.until("is encrypted")
        await user.enter("open sesame")
        await user.until(lambda: len(user.entries) == 2)
        assert "sesame" not in user.sees() and texts(memory) == ["I drink oolong."]
