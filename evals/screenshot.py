"""Makes docs/screenshot.svg from a real chat: python -m evals.screenshot [--model fast] [--theme nord]"""

import argparse
import asyncio
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from edge_assistant import Memory
from edge_assistant.text import moment
from edge_assistant.tui.app import ChatApp
from edge_assistant.tui.worker import Start

DAYS_AGO = {
    90: "I live in Leeds.",
    75: "My greyhound is called Biscuit.",
    60: "Took Biscuit to the vet for her jabs, which cost £45.",
    33: "The vet charged £120 to clean Biscuit's teeth.",
    9: "Paid the vet £38 for worming tablets.",
}
MESSAGES = ["How much have I spent at the vet?", "I have moved to York.", "Where do I live?"]


async def chat(app: ChatApp, size: tuple[int, int]) -> str:
    async with app.run_test(size=size) as pilot:
        runner = app.runner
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
    parser.add_argument("--size", type=int, nargs=2, default=(80, 30), metavar=("COLUMNS", "ROWS"))
    parser.add_argument("--output", type=Path, default=Path("docs/screenshot.svg"))
    arguments = parser.parse_args()
    with TemporaryDirectory() as home:
        Path(home, "settings.toml").write_text(f'theme = "{arguments.theme}"\nseed = 0\n', "utf-8")
        with Memory.open(home) as memory:
            for days, text in DAYS_AGO.items():
                memory.observe(text, at=moment() - timedelta(days=days))
        app = ChatApp(Start(Path(home), arguments.model))
        with closing(app.runner):
            arguments.output.write_text(asyncio.run(chat(app, tuple(arguments.size))), "utf-8")


if __name__ == "__main__":
    main()
