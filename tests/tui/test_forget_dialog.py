from datetime import UTC, datetime
from functools import partial
from importlib.resources import files

import pytest
from textual.app import App

from edge_assistant import InputError, Way
from edge_assistant.tui.forget import ForgetDialog

AT = datetime(2026, 3, 1, tzinfo=UTC)


class Host(App):
    """Shows the dialog in the app's styles, and ends with its result."""

    CSS = files("edge_assistant.tui").joinpath("app.tcss").read_text("utf-8")

    def __init__(self, *ways):
        super().__init__()
        self.dialog = ForgetDialog(ways)

    def on_mount(self):
        self.push_screen(self.dialog, self.exit)

    async def sees(self, pilot):
        await self.workers.wait_for_complete()
        await pilot.pause()
        return "\n".join(strip.text for strip in self.screen._compositor.render_strips())


@pytest.fixture
def way(memory):
    def way_to_forget(fact, message):
        source = memory.store.chats.add_message(None, "user", message, AT)
        return Way(fact, partial(memory.plan_forget, memory.store.facts.add(fact, AT, [], source.id).id))

    return way_to_forget


async def test_one_key_spares_or_adds_and_another_erases(way):
    app = Host(way("I keep bees.", "Rain again. I keep bees."))
    async with app.run_test() as pilot:
        assert "erase  You, 2026-03-01: … I keep bees." in await app.sees(pilot)
        await pilot.press("space", "enter", "y", "ctrl+y")
        assert "0 to erase, 2 related and kept" in await app.sees(pilot)
        await pilot.press("down", "space")
        seen = await app.sees(pilot)
        assert "keep   Fact: I keep bees." in seen
        assert "erase  You" in seen
        await pilot.press("ctrl+y")
    assert [(item.text.kind, item.words) for item in app.return_value.going] == [("user", "I keep bees.")]


async def test_tab_shows_the_next_way_and_escape_keeps_all(way):
    app = Host(way("I keep bees.", "I keep bees."), way("I play the oboe.", "I play the oboe."))
    async with app.run_test() as pilot:
        await app.sees(pilot)
        await pilot.press("tab")
        seen = await app.sees(pilot)
        assert ("Fact: I play the oboe." in seen, "Fact: I keep bees." in seen) == (True, False)
        await pilot.press("escape")
    assert app.return_value is None


async def test_every_word_is_shown_as_text_on_a_small_screen(way):
    text = "My folder is [/etc] \x1b[31m" + "very " * 20 + "deep."
    app = Host(*[way(text, text)] * 5)
    async with app.run_test(size=(60, 24)) as pilot:
        seen = await app.sees(pilot)
    assert all(words in seen for words in ("Fact: My folder is [/etc]", "deep.", "Backups", "erase for good"))
    assert "\x1b" not in seen


async def test_a_plan_that_fails_says_why_and_erases_nothing():
    def plan():
        raise InputError("There is no fact 9.")

    app = Host(Way("Gone meanwhile", plan))
    async with app.run_test() as pilot:
        await app.sees(pilot)
        await pilot.press("space", "ctrl+y")
        assert "There is no fact 9." in await app.sees(pilot)
    assert app.return_value is None
