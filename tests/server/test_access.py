import logging
import re
import signal
import subprocess
import sys

import httpx
import pytest

from edge_assistant import InputError
from edge_assistant.server.access import find_token
from edge_assistant.server.listener import listen
from edge_assistant.server.logs import log_without_text
from edge_assistant.server.routes import MAX_BODY


@pytest.fixture(autouse=True)
def no_token(monkeypatch):
    monkeypatch.delenv("EDGE_ASSISTANT_TOKEN", raising=False)


def test_only_a_local_program_with_the_token_is_answered(served):
    for headers, status in [
        ({}, 200),
        ({"Host": f"localhost:{served.port}"}, 200),
        ({"Authorization": ""}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
        ({"Authorization": "Bearer é".encode()}, 401),
        ({"Host": "localhost.example"}, 403),
        ({"Origin": "https://page.example"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
    ]:
        answer = served.http.get("/models", headers=headers)
        assert (answer.status_code, "error" in answer.json()) == (status, status != 200), headers
    preflight = served.http.options("/chat/completions", headers={"Origin": "https://page.example"})
    assert not [name for name in preflight.headers if name.startswith("access-control")]


def test_a_large_body_is_refused_whether_or_not_it_states_its_length(served):
    for body in (b" " * (MAX_BODY + 1), iter([b" " * MAX_BODY, b" "])):
        answer = served.http.post("/chat/completions", content=body)
        assert (answer.status_code, answer.json()["error"]["code"]) == (413, "request_too_large")


def test_a_token_is_made_once_and_kept_owner_only(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="EDGE_ASSISTANT_TOKEN"):
        find_token(tmp_path, may_write=False)
    assert not (tmp_path / "token").exists()
    monkeypatch.setenv("EDGE_ASSISTANT_TOKEN", "")
    token, _ = find_token(tmp_path, may_write=True)
    assert len(token) > 40 and (tmp_path / "token").stat().st_mode & 0o777 == 0o600
    assert find_token(tmp_path, may_write=True)[0] == find_token(tmp_path, may_write=False)[0] == token
    monkeypatch.setenv("EDGE_ASSISTANT_TOKEN", "mine")
    assert find_token(tmp_path, may_write=True)[0] == "mine"


def test_a_port_in_use_is_named():
    with listen(0) as first, pytest.raises(InputError, match=r"in use.*--port"):
        listen(first.getsockname()[1])


def test_a_log_holds_no_message(capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    log_without_text()
    said = "I live in Leeds."
    logging.getLogger("library").error("Bad input: %s", said)
    logging.getLogger("library").error(said, exc_info=ValueError(said))
    written = capsys.readouterr().err
    assert "ValueError" in written and "library" in written and "Leeds" not in written


@pytest.mark.parametrize(("command", "module"), [("mcp", "mcp"), ("serve", "uvicorn")])
def test_without_the_extra_each_command_names_it(command, module, home):
    program = f"import sys; sys.modules[{module!r}] = None; from edge_assistant.cli.main import main; main()"
    outcome = subprocess.run([sys.executable, "-c", program, command], capture_output=True, text=True)
    assert (outcome.returncode, outcome.stdout, home.exists()) == (1, "", False)
    assert "pip install '.[serve]'" in outcome.stderr


def test_the_command_serves_beside_other_commands_and_stops_cleanly(model, home, run):
    line = [sys.executable, "-m", "edge_assistant", "serve", "--port", "0", "--model", model]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            announced = server.stdout.readline()
            (url,) = re.findall(r"http://127\.0\.0\.1:\d+/v1", announced)
            token = (home / "token").read_text().strip()
            body = {"model": "edge-assistant", "messages": [{"role": "user", "content": "I live in Leeds."}]}
            with httpx.Client(base_url=url, trust_env=False, timeout=None) as client:
                headers = {"Authorization": f"Bearer {token}"}
                client.post("/chat/completions", json=body | {"max_tokens": 1}, headers=headers).raise_for_status()
            assert "Leeds" in run("memories", "list").stdout
        finally:
            server.send_signal(signal.SIGTERM)
        assert (server.stdout.read(), server.wait()) == ("", 0)
    assert token not in announced
