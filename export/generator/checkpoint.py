"""Finds a base model on the hub or in a folder, refuses what cannot be built, and reads it one tensor at a time."""

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  Teaches numpy to read bfloat16.
import numpy as np
from huggingface_hub import get_hf_file_metadata, hf_hub_url, snapshot_download
from huggingface_hub.errors import GatedRepoError, HFValidationError, RepositoryNotFoundError
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]
from safetensors import SafetensorError, safe_open

from edge_assistant.errors import ModelError
from edge_assistant.export.blocks import Floats
from edge_assistant.export.generator.download import Download, receipt
from edge_assistant.export.generator.family import read_shape
from edge_assistant.inference.shipped import checksum

_SHA256 = re.compile("[0-9a-f]{64}")
# The shipped calibration was measured on these weights.
REVISIONS = {
    "ibm-granite/granite-3.3-2b-instruct": "707f574c62054322f6b5b04b6d075f0a8f05e0f0",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "31b70e2e869a7173562077fd711b654946d38674",
    "HuggingFaceTB/SmolLM2-360M-Instruct": "a10cc1512eabd3dde888204e902eca88bddb4951",
}


class Checkpoint:
    """Opening fetches only the small files. The weights come with `download`."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._shards: dict[str, Path] = {}
        self.folder = self._fetch(["*config.json", "tokenizer.json", "chat_template.jinja", "*.index.json"])
        try:
            self.shape = read_shape(source, self.settings(self.file("config.json").name))
        except KeyError as error:
            raise ModelError(f"The config.json of {source} lacks {error}.") from error
        index = self.settings("model.safetensors.index.json")
        self._weight_files = sorted(set(index["weight_map"].values())) if index else ["model.safetensors"]
        if any(Path(name).name != name for name in self._weight_files):
            raise ModelError(f"The index of {source} names weights outside its own folder.")

    def _fetch(self, names: list[str]) -> Path:
        if Path(self.source).is_dir():
            return Path(self.source)
        with self._hub_errors():
            return Path(snapshot_download(self.source, revision=REVISIONS.get(self.source), allow_patterns=names))

    @contextmanager
    def _hub_errors(self) -> Iterator[None]:
        try:
            yield
        except ModelError:
            raise
        except GatedRepoError as error:
            raise ModelError(
                f"{self.source} is gated. Accept its terms on its page at the hub, set HF_TOKEN to your access token, "
                f"then run: edge-assistant setup --model {self.source}"
            ) from error
        except (RepositoryNotFoundError, HFValidationError) as error:
            raise ModelError(
                f"{self.source} is not a profile (quality, fast), a folder or a hub model that you may read."
            ) from error
        except Exception as error:  # The hub's HTTP library, and so its errors, differ between releases.
            raise ModelError(
                f"{self.source} could not be downloaded ({type(error).__name__}). Check the name, the network and the "
                f"disk, then run: edge-assistant setup --model {self.source}"
            ) from error

    def file(self, name: str) -> Path:
        if not (self.folder / name).is_file():
            raise ModelError(f"{self.source} has no {name}, which setup needs.")
        return self.folder / name

    def settings(self, name: str) -> dict[str, Any]:
        """The contents of a JSON file, or nothing if the checkpoint has no such file."""
        path = self.folder / name
        try:
            return dict(json.loads(path.read_bytes())) if path.is_file() else {}
        except ValueError as error:
            raise ModelError(f"{path} is not valid JSON: {error}") from error

    def _downloads(self) -> list[Download]:
        """The weight files that the hub's cache lacks."""
        if Path(self.source).is_dir():
            return []
        downloads = []
        for name in self._weight_files:
            if not (self.folder / name).is_file():
                url = hf_hub_url(self.source, name, revision=self.folder.name)
                about = get_hf_file_metadata(url)
                sha256 = about.etag if _SHA256.fullmatch(about.etag or "") else None  # Small files have a git hash.
                if not about.size:
                    raise ModelError(f"The hub does not say how large {name} of {self.source} is.")
                downloads.append(Download(url, self.folder / name, about.size, sha256))
        return downloads

    def download_size(self) -> int:
        """The bytes that are still to come."""
        with self._hub_errors():
            return sum(download.size - download.held for download in self._downloads())

    def download(self, progress: Callable[[int, int], object] = lambda done, total: None) -> list[Path]:
        """The weights' files. `progress` is given the bytes that are here, and those that will be."""
        with self._hub_errors():
            downloads = self._downloads()

            def report() -> None:
                progress(sum(each.held for each in downloads), sum(each.size for each in downloads))

            for download in downloads:
                download.run(build_hf_headers(), report)
        paths = [self.file(name) for name in self._weight_files]
        for path in paths:
            try:
                with safe_open(path, "numpy") as file:
                    self._shards |= dict.fromkeys(file.keys(), path)
            except SafetensorError as error:
                raise ModelError(f"{path.resolve()} is damaged. Delete it and run setup again.") from error
        return paths

    def own_downloads(self) -> list[Path]:
        """The weights' files that setup itself downloaded. A link was made by the hub's client, for another program."""
        paths = [self.folder / name for name in self._weight_files]
        return [path for path in paths if receipt(path).exists() and path.is_file() and not path.is_symlink()]

    def delete_own_downloads(self) -> None:
        for path in self.own_downloads():
            path.unlink()
            receipt(path).unlink()

    def weights_checksum(self) -> str:
        """The SHA-256 of the weights' file or, if there are several, of their checksums. It names the calibration."""
        sums = [checksum(path) for path in self.download()]
        return sums[0] if len(sums) == 1 else hashlib.sha256("+".join(sums).encode()).hexdigest()

    def __contains__(self, name: str) -> bool:
        return name in self._shards

    def __getitem__(self, name: str) -> Floats:
        if name not in self:
            raise ModelError(f"{self.source} lacks the tensor {name}.")
        # Reopened each time: an open file's mapped pages would add up to the whole checkpoint.
        with safe_open(self._shards[name], "numpy") as file:
            return np.asarray(file.get_tensor(name), np.float32)
