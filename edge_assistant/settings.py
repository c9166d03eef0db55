"""The optional `settings.toml` in the data folder."""

import tomllib
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Self, get_type_hints

from edge_assistant.errors import InputError

_RANGES = {"threads": (0, 256), "context": (1024, 8192), "temperature": (0, 2), "seed": (0, 2**63)}


@dataclass(frozen=True, kw_only=True)
class Settings:
    model: str | None = None
    threads: int = 0  # One for each physical core.
    context: int = 4096
    temperature: float | int = 0.2
    seed: int | None = None
    instructions: str = ""  # Added to the assistant's own.
    theme: str = "textual-dark"
    greeting: bool = True

    @classmethod
    def load(cls, home: Path) -> Self:
        path = home / "settings.toml"
        try:
            values = tomllib.loads(path.read_text("utf-8-sig")) if path.is_file() else {}
        except ValueError as error:
            raise InputError(f"{path} is not valid UTF-8 TOML: {error}") from error
        types = get_type_hints(cls)
        for name, value in values.items():
            if name not in types:
                known = get_close_matches(name.lower(), types, n=1) or types
                raise InputError(f"{path}: there is no setting {name!r}. Use {', '.join(known)}.")
            if not isinstance(value, types[name]) or isinstance(value, bool) != (types[name] is bool):
                wanted = "a number" if name in _RANGES else "true or false" if types[name] is bool else "quoted text"
                raise InputError(f"{path}: {name} must be {wanted}, not {value!r}.")
            if name in _RANGES and not _RANGES[name][0] <= value <= _RANGES[name][1]:
                raise InputError(f"{path}: {name} must be from {_RANGES[name][0]} to {_RANGES[name][1]}.")
        return cls(**values)
