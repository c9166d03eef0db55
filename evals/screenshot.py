"""Makes docs/screenshot.svg from a real chat: python -m evals.screenshot [--model fast] [--theme nord]"""

import argparse
import asyncio
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from edge_assistant import Memory
from edge_assistant.tui.app import ChatApp
from edge_assistant.tui.session import Session, now

DAYS_AGO = {40: "I live in Leeds.", 12: "My greyhound is called Biscuit."}
MESSAGES = ["What is my greyhound called?", "I play the cello.", "Where do I live?"]


async def chat(app: ChatApp, size: tuple[int, int]) -> str:
    async with app.run_test(size=size) as pilot:
        runner = app.chat.runner
        await runner.opened.wait()
        for message in MESSAGES:
            while runner.busy:
                await asyncio.sleep(0.1)
            await pilot.press(*message, "enter")
        while runner.busy:
            await asyncio.sleep(0.1)
        await pilot.pause(0.2)
        return app.export_screenshot(title="edge-assistant")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="fast")
    parser.add_argument("--theme", default="textual-dark")
    parser.add_argument("--size", type=int, nargs=2, default=(80, 24), metavar=("COLUMNS", "ROWS"))
    parser.add_argument("--output", type=Path, default=Path("docs/screenshot.svg"))
    arguments = parser.parse_args()
    with TemporaryDirectory() as home:
        Path(home, "settings.toml").write_text(f'theme = "{arguments.theme}"\nseed = 0\n', "utf-8")
        with Memory.open(home) as memory:
            for days, text in DAYS_AGO.items():
                memory.observe(text, at=now() - timedelta(days=days))
        with closing(Session(home, arguments.model, resume=False, private=False)) as session:
            arguments.output.write_text(asyncio.run(chat(ChatApp(session), tuple(arguments.size))), "utf-8")


if __name__ == "__main__":
    main()
