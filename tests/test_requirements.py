import subprocess
import sys

import pytest


@pytest.fixture
def check(pytestconfig):
    def run(pretend):
        code = (
            f"import runpy, sys, sqlite3, sysconfig, platform\n{pretend}\n"
            + "runpy.run_path(sys.argv[1], None, '__main__')"
        )
        script = pytestconfig.rootpath / "scripts/check_requirements.py"
        return subprocess.run([sys.executable, "-c", code, script], capture_output=True, text=True)

    return run


def test_a_machine_that_installed_the_project_passes(check):
    assert check("pass").returncode == 0


@pytest.mark.parametrize(
    ("pretend", "words"),
    [
        ("sys.version_info = (3, 15, 0)", "PYTHON=python3.13"),
        ("sqlite3.sqlite_version_info = (3, 31, 1)", "SQLite 3.35"),
        ("platform.mac_ver = lambda: ('13.6',)", "macOS 14"),
        ("sysconfig.get_path = lambda name: 'nowhere'", "Python's headers"),
        ("import os; os.environ['CXX'] = 'no-such-compiler'", "C++ compiler"),
    ],
)
def test_what_is_missing_is_named(check, pretend, words):
    result = check(pretend)
    assert result.returncode == 1
    assert words in result.stderr
