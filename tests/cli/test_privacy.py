"""Native code is invisible to a patched `socket` module, so libc's own calls are logged, and refused."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs LD_PRELOAD")

WATCHER = r"""
#include <errno.h>
#include <unistd.h>
static int refuse(void) { (void)!write(2, "NETWORK\n", 8); errno = EACCES; return -1; }
int socket(int domain, int type, int protocol) { return domain == 1 ? (errno = EACCES, -1) : refuse(); } /* AF_UNIX */
int getaddrinfo(const char *node, const char *service, const void *hints, void **found) { return refuse(); }
"""


@pytest.fixture
def watched(tmp_path, home):
    """Runs Python as a new user would: with an empty HOME, and none of the variables that silence telemetry."""
    library, user = tmp_path / "watcher.so", tmp_path / "user"
    subprocess.run(["cc", "-shared", "-fPIC", "-x", "c", "-o", library, "-"], input=WATCHER, text=True, check=True)
    user.mkdir()
    environment = {name: os.environ[name] for name in ("PATH", "EDGE_ASSISTANT_HOME", "EDGE_ASSISTANT_MODELS")}
    environment |= {"HOME": str(user), "TMPDIR": str(user), "LD_PRELOAD": str(library)}

    def python(*arguments):
        outcome = subprocess.run(
            [sys.executable, *map(str, arguments)], env=environment, capture_output=True, text=True
        )
        return outcome, [path.name for path in user.rglob("*")]

    return python


def test_the_watcher_sees_native_sockets_and_stray_files(watched):
    program = "import ctypes, pathlib; ctypes.CDLL(None).socket(2, 1, 0); (pathlib.Path.home() / 'id').touch()"
    outcome, strays = watched("-c", program)
    assert ("NETWORK" in outcome.stderr, strays) == (True, ["id"])


def test_no_command_opens_a_socket_or_leaves_a_device_id(watched, model, home, tmp_path):
    for arguments in (
        ["say", "Where do I live?"],
        ["memories", "add", "I live in Leeds."],
        ["ask", "Where do I live?"],
        ["chats", "search", "home"],
        ["export", tmp_path / "backup.jsonl"],
        ["memories", "forget", 1, "--yes"],
        ["import", tmp_path / "backup.jsonl"],
        ["doctor"],
    ):
        outcome, strays = watched("-m", "edge_assistant", "--model", model, *arguments)
        assert outcome.returncode == 0, outcome.stderr
        assert ("NETWORK" in outcome.stderr, strays) == (False, []), arguments
    assert {path.name for path in home.iterdir()} == {"memory.db", "memory.count", "facts.hnsw", "passages.hnsw"}
    assert not any(path.stat().st_mode & 0o077 for path in (home, *home.iterdir()))
