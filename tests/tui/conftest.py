import asyncio
import time
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from itertools import islice

import pytest
from textual import events
from textual.pilot import Pilot

from edge_assistant.inference.generator import Generator
from edge_assistant.tui.app import ChatApp
from edge_assistant.tui.session import Session


@dataclass
class User:
    app: ChatApp
    pilot: Pilot

    @property
    def memory(self):
        return self.app.chat.session.memory

    @property
    def entries(self):
        return self.app.chat.transcript.entries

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
        runner = self.app.chat.runner
        await self.until(lambda: runner.opened.is_set() and not runner.busy)

    async def send(self, text):
        await self.enter(text)
        await self.idle()


@pytest.fixture(autouse=True)
def short_replies(monkeypatch):
    """The real generator, cut off after a few tokens."""
    generate = Generator.generate
    monkeypatch.setattr(Generator, "generate", lambda *arguments: islice(generate(*arguments), 5))


@pytest.fixture
def launch(home, model):
    @asynccontextmanager
    async def launched(*, resume=False, private=False, wait=True, size=(100, 40)):
        with closing(Session(home, model, resume=resume, private=private)) as session:
            app = ChatApp(session)
            async with app.run_test(size=size, notifications=True, tooltips=True) as pilot:
                user = User(app, pilot)
                if wait:
                    await user.idle()
                yield user

    return launched


@pytest.fixture
def scripted(monkeypatch):
    """Makes every reply a given text. With `hold`, it then goes on until it is stopped."""

    def script(text, *, hold=False):
        def generate(self, prompt, sampler, interrupt):
            yield from ((1, text[start : start + 7]) for start in range(0, len(text), 7))
            while hold and not interrupt:
                time.sleep(0.01)

        monkeypatch.setattr(Generator, "generate", generate)

    return script
