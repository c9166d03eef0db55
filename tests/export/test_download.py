"""Downloading, from a small hub on this machine."""

import hashlib
import json
import random
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest
from safetensors.numpy import save

from edge_assistant.cli.setup import _download, _offer_to_delete
from edge_assistant.errors import ModelError
from edge_assistant.export.generator.checkpoint import Checkpoint

CONFIG = {
    "architectures": ["LlamaForCausalLM"], "hidden_size": 64, "num_attention_heads": 4, "num_hidden_layers": 1,
    "intermediate_size": 64, "vocab_size": 600, "max_position_embeddings": 1024, "rms_norm_eps": 1e-5,
}  # fmt: skip
WEIGHTS = save({"weight": np.frombuffer(random.Random(0).randbytes(1 << 20), np.uint8)})
FILES = {"config.json": json.dumps(CONFIG).encode(), "model.safetensors": WEIGHTS}
COMMIT = "a" * 40


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.answer()

    def do_GET(self):
        body = self.answer()
        if self.path.endswith("safetensors"):
            body = self.server.mishap(body)
        self.wfile.write(body)

    def answer(self):
        status, headers = 200, {"X-Repo-Commit": COMMIT}
        if "/tree/" in self.path:
            listing = [{"type": "file", "path": name, "size": len(FILES[name]), "oid": COMMIT} for name in FILES]
            body = json.dumps(listing).encode()
        elif self.path.startswith("/api/"):
            about = {"id": "some/model", "sha": COMMIT, "siblings": [{"rfilename": name} for name in FILES]}
            body = json.dumps(about).encode()
        elif self.server.gated:
            status, headers, body = 401, {"X-Error-Code": "GatedRepo"}, b""
        else:
            body = FILES[self.path.rpartition("/")[2]]
            headers["ETag"] = hashlib.sha256(body).hexdigest()
            if self.headers["Range"] and self.server.resumes:
                self.server.start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
                status, body = 206, body[self.server.start :]
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        return body

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.gated, server.resumes, server.mishap = False, True, lambda body: body
    address = f"http://127.0.0.1:{server.server_port}"
    files = address + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr("huggingface_hub.file_download.HUGGINGFACE_CO_URL_TEMPLATE", files, raising=False)
    settings = {
        "ENDPOINT": address,
        "HUGGINGFACE_CO_URL_TEMPLATE": files,
        "HF_HUB_CACHE": str(tmp_path / "hub"),
        "HF_HUB_OFFLINE": False,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
    }
    for name, value in settings.items():
        monkeypatch.setattr(f"huggingface_hub.constants.{name}", value)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def interrupt(done, total):
    raise KeyboardInterrupt


@pytest.mark.parametrize("resumes", [True, False])
def test_an_interrupted_download_is_taken_up_again(hub, resumes):
    with pytest.raises(KeyboardInterrupt):
        Checkpoint("some/model").download(interrupt)
    hub.resumes, checkpoint, reports = resumes, Checkpoint("some/model"), []
    left = checkpoint.download_size()
    assert 0 < left < len(WEIGHTS)
    [path] = checkpoint.download(lambda *report: reports.append(report))
    assert path.read_bytes() == WEIGHTS
    assert hub.start == (len(WEIGHTS) - left if resumes else 0)
    assert reports[-1] == (len(WEIGHTS), len(WEIGHTS))
    assert not list(path.parent.glob("*.partial"))


def test_a_broken_connection_keeps_what_came(hub):
    hub.mishap = lambda body: body[:5000]
    with pytest.raises(ModelError, match="could not be downloaded"):
        Checkpoint("some/model").download()
    assert Checkpoint("some/model").download_size() == len(WEIGHTS) - 5000


def test_a_damaged_download_is_not_kept(hub):
    hub.mishap = lambda body: body[::-1]
    with pytest.raises(ModelError, match="damaged"):
        Checkpoint("some/model").download()
    assert Checkpoint("some/model").download_size() == len(WEIGHTS)


def test_a_gated_model_is_called_gated(hub):
    hub.gated = True
    with pytest.raises(ModelError, match=r"gated.*HF_TOKEN"):
        Checkpoint("some/model")


@pytest.mark.parametrize(("may_ask", "answer", "kept"), [(True, True, False), (True, False, True), (False, True, True)])
def test_downloaded_weights_are_deleted_only_on_a_yes(hub, monkeypatch, may_ask, answer, kept):
    checkpoint = Checkpoint("some/model")
    [path] = checkpoint.download()
    monkeypatch.setattr("typer.confirm", lambda *_, **__: answer)
    _offer_to_delete(SimpleNamespace(checkpoint=checkpoint), may_ask=may_ask)
    assert path.exists() == kept


def test_weights_that_were_there_already_are_not_ours_to_delete(hub):
    checkpoint = Checkpoint("some/model")
    (checkpoint.folder / "model.safetensors").write_bytes(WEIGHTS)
    [path] = checkpoint.download()
    checkpoint.delete_own_downloads()
    assert path.exists()


def test_a_terminal_is_shown_bytes_and_time_left(hub, monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    _download(SimpleNamespace(checkpoint=Checkpoint("some/model")))
    shown = capsys.readouterr().err
    assert "1.0/1.0 MB" in shown
    assert "left" in shown
