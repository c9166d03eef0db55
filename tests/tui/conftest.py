import asyncio
import time
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass

import pytest
from textual import events
from textual.pilot import Pilot

from edge_assistant.inference.generator import Generator
from edge_assistant.tui.app import ChatApp
from edge_assistant.tui.worker import Start


@dataclass
class User:
    app: ChatApp
    pilot: Pilot

    @property
    def memory(self):
        return self.app.runner.worker.memory

    @property
    def turns(self):
        return [entry.turn for entry in self.app.chat.transcript.entries]

    @property
    def typed(self):
        return self.app.chat.prompt.text

    def sees(self):
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    async def until(self, condition):
        """Wait for a condition, or for a text to be on screen."""
        for _ in range(2000):
            if condition in self.sees() if isinstance(condition, str) else condition():
                return await self.pilot.pause(0.01)
            assert not self.app.failure
            await asyncio.sleep(0.02)
        raise AssertionError(f"Never came: {condition}\n{self.sees()}")

    async def press(self, *keys):
        for key in keys:
            self.app.post_message(events.Key(key, key if len(key) == 1 else None))
            await self.pilot.pause(0.01)

    async def paste(self, text):
        self.app.post_message(events.Paste(text))
        await self.pilot.pause(0.01)

    async def enter(self, text):
        await self.paste(text)
        await self.press("enter")

    async def idle(self):
        await self.until(lambda: not self.app.runner.busy)
        await self.pilot.pause(0.06)  # The last frame.

    async def send(self, text):
        await self.enter(text)
        await self.idle()


@pytest.fixture(autouse=True)
def short_replies(monkeypatch):
    """The real generator, cut off after a few tokens."""
    generate = Generator.generate
    monkeypatch.setattr(Generator, "generate", lambda *arguments, limit: generate(*arguments, limit=min(limit, 5)))


@pytest.fixture
def launch(home, model):
    @asynccontextmanager
    async def launched(*, resume=False, private=False, wait=True, size=(100, 40)):
        app = ChatApp(Start(home, model, resume, private))
        with closing(app.runner):
            async with app.run_test(size=size, notifications=True, tooltips=True) as pilot:
                user = User(app, pilot)
                if wait:
                    await user.idle()
                yield user

    return launched


@pytest.fixture
def scripted(monkeypatch):
    """Makes every reply a given text. With `hold`, it then writes what is added to the list, until stopped."""

    def script(text, *, hold=False):
        more = []

        def generate(self, prompt, sampler, interrupt, limit):
            yield from ((1, text[start : start + 7]) for start in range(0, len(text), 7))
            while hold and not interrupt:
                time.sleep(0.01)
                if more:
                    yield 1, more.pop(0)

        monkeypatch.setattr(Generator, "generate", generate)
        return more

    return script
