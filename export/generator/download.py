"""Downloads one large file so that it can be stopped at once and taken up again. The hub's client does neither."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import httpx
from filelock import FileLock

from edge_assistant.errors import ModelError
from edge_assistant.inference.shipped import checksum

_PATIENCE = 120  # Seconds without a byte


@dataclass(frozen=True)
class Download:
    url: str
    path: Path
    size: int
    sha256: str | None

    @property
    def _partial(self) -> Path:
        return self.path.with_name(f"{self.path.name}.partial")

    @property
    def held(self) -> int:
        """The bytes that are here already."""
        if self.path.is_file():
            return self.size
        return min(self._partial.stat().st_size, self.size) if self._partial.is_file() else 0

    def run(self, headers: Mapping[str, str], progress: Callable[[], object]) -> None:
        with FileLock(f"{self.path}.lock"):
            if self.path.is_file():
                return
            if self.held < self.size:
                self._fetch_rest(headers, progress)
            if self.held < self.size:
                raise ConnectionError(f"The server sent only part of {self.path.name}.")
            if self.sha256 and checksum(self._partial) != self.sha256:
                self._partial.unlink()
                raise ModelError(f"{self.path.name} arrived damaged, and has been deleted. Run setup again.")
            receipt(self.path).touch()
            self._partial.rename(self.path)

    def _fetch_rest(self, headers: Mapping[str, str], progress: Callable[[], object]) -> None:
        wanted = {**headers, "Accept-Encoding": "identity", "Range": f"bytes={self.held}-"}
        with httpx.stream("GET", self.url, headers=wanted, follow_redirects=True, timeout=_PATIENCE) as response:
            response.raise_for_status()
            resumed = response.status_code == httpx.codes.PARTIAL_CONTENT  # A server may send the whole file instead.
            with self._partial.open("ab" if resumed else "wb") as file:
                for chunk in response.iter_bytes():
                    file.write(chunk)
                    file.flush()
                    progress()


def receipt(path: Path) -> Path:
    """An empty file which shows that setup downloaded `path`. Other programs keep their files in the same cache."""
    return path.with_name(f"{path.name}.from-setup")
