"""An owner-only file that takes its name only once it is complete and on the disk, and leaves no part of itself."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from uuid import uuid4

_DESCRIPTORS = Path("/proc/self/fd")


@contextmanager
def whole_file(path: Path, *, overwrite: bool) -> Iterator[IO[bytes]]:
    """Linux lets it be written with no name at all. Elsewhere a kill leaves a file, which the next export removes."""
    _remove_abandoned(path.parent)
    partial = path.parent / f"export-{uuid4().hex[:8]}.partial"
    nameless = _open_nameless(path.parent)
    descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600) if nameless is None else nameless
    with os.fdopen(descriptor, "wb") as file:
        try:
            with suppress(OSError):  # Some network drives have no locks.
                fcntl.flock(file, fcntl.LOCK_EX)
            yield file
            file.flush()
            os.fsync(file.fileno())
            if nameless is not None:
                _give_name(nameless, partial if overwrite else path)
            elif not overwrite:
                path.touch(mode=0o600, exist_ok=False)  # Claims the name, even on a drive without hard links.
            if overwrite or nameless is None:
                partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)


def _open_nameless(folder: Path) -> int | None:
    if hasattr(os, "O_TMPFILE") and _DESCRIPTORS.is_dir():
        with suppress(OSError):  # Not every file system has them.
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o600)
    return None


def _give_name(descriptor: int, path: Path) -> None:
    descriptors = os.open(_DESCRIPTORS, os.O_RDONLY)
    try:
        os.link(str(descriptor), path, src_dir_fd=descriptors)
    finally:
        os.close(descriptors)


def _remove_abandoned(folder: Path) -> None:
    """One that is being written is locked. Earlier releases hid theirs behind a dot."""
    for prefix in ("", "."):
        for partial in folder.glob(f"{prefix}export-????????.partial"):
            with suppress(OSError), partial.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                partial.unlink()
