"""Reads the public data sets that training and evaluation use. docs/models.md says where to get them."""

import csv
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from edge_assistant.errors import InputError


def read_rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


@dataclass(frozen=True)
class PublicData:
    folder: Path

    def path(self, name: str) -> Path:
        path = self.folder / name
        if not path.is_file():
            raise InputError(f"{path} is missing. Pass --data with the folder that docs/models.md describes.")
        return path

    def json(self, name: str) -> Any:
        return json.loads(self.path(name).read_bytes())

    def dolly(self) -> list[dict[str, Any]]:
        return read_rows(self.path("dolly/dolly_no_context.jsonl"))

    def commands(self) -> list[tuple[str, str]]:
        """CLINC150's requests, each with its intent."""
        return [(text, intent) for text, intent in self.json("clinc150/data_full.json")["train"]]

    def msc(self, *, set_aside: bool = False) -> list[list[dict[str, Any]]]:
        """Sessions of Multi-Session Chat as lists of turns. One pair of speakers in eight is set aside."""
        return [row["dialog"] for row in self.msc_rows(set_aside=set_aside)]

    def msc_rows(self, *, set_aside: bool = False) -> list[dict[str, Any]]:
        """The same sessions, earliest first, each with the `initial_data_id` of its pair of speakers."""
        rows = [
            row
            for session in range(1, 5)
            for row in read_rows(self.path(f"msc/msc_personasummary/session_{session}/valid.txt"))
        ]
        aside = set(sorted({row["initial_data_id"] for row in rows})[::8])
        return [row for row in rows if (row["initial_data_id"] in aside) == set_aside]

    def persona_turns(self) -> list[str]:
        """The turns of Synthetic-Persona-Chat, without their speakers' labels."""
        turns: list[str] = []
        for part in ("valid", "test"):
            with self.path(f"synthetic_persona_chat/Synthetic-Persona-Chat_{part}.csv").open(encoding="utf-8") as file:
                lines = (
                    line for row in csv.DictReader(file) for line in row["Best Generated Conversation"].splitlines()
                )
                turns += filter(None, (line.partition(": ")[2].strip() for line in lines))
        return turns

    def longmemeval(self) -> dict[str, tuple[str | None, str]]:
        """Each user message, with the reply before it, by `session:turn`."""
        return {
            f"{name}:{i}": (session[i - 1]["content"] if i else None, turn["content"])
            for question in self.json("longmemeval/oracle_half.json")
            for name, session in zip(question["haystack_session_ids"], question["haystack_sessions"], strict=True)
            for i, turn in enumerate(session)
            if turn["role"] == "user"
        }
