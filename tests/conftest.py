import os
import subprocess
import sys

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import pytest
from hypothesis import settings

from edge_assistant import Assistant, Memory, is_ready, prepare_opening
from edge_assistant.export.generator.build import Build
from edge_assistant.memory.specialists import Specialists

TEST_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_configure(config):
    os.environ.setdefault("EDGE_ASSISTANT_TEST_MODELS", str(config.rootpath / "build" / "test-models"))
    os.environ["EDGE_ASSISTANT_MODELS"] = os.environ["EDGE_ASSISTANT_TEST_MODELS"]


@pytest.fixture(scope="session")
def model():
    """The name of a small real generator, built once and kept between runs."""
    if not is_ready(TEST_MODEL, contents=True):
        Build(TEST_MODEL).run()
    prepare_opening(TEST_MODEL)
    return TEST_MODEL


@pytest.fixture(scope="session")
def public_data(pytestconfig):
    folder = pytestconfig.rootpath.parent / "shared/data"
    if not folder.is_dir():
        pytest.skip("needs the public data of docs/models.md in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def specialists():
    return Specialists()


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, specialists):
    """Each test has its own data folder. The real small models are loaded once for all of them."""
    monkeypatch.setenv("EDGE_ASSISTANT_HOME", str(tmp_path / "home"))
    monkeypatch.setattr("edge_assistant.api.Specialists", lambda threads: specialists)
    return tmp_path / "home"


@pytest.fixture
def memory(home):
    with Memory.open(home) as opened:
        yield opened


@pytest.fixture
def assistant(home, model):
    with Assistant.open(home, model=model) as opened:
        yield opened


@pytest.fixture
def run():
    """Runs the command in a new process."""

    def command(*arguments, stdin=""):
        line = [sys.executable, "-m", "edge_assistant", *map(str, arguments)]
        return subprocess.run(line, input=stdin, capture_output=True, text=True, timeout=900)

    return command
