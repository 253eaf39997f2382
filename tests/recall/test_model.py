"""Getting the model: from a hub on loopback that serves the real files, from a folder, or not at all."""

import hashlib
import os
import shutil
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.notes import entries, first
from tests.support.programs import eventually
from vault.recall.embed.download import RETRY_SECONDS, ModelSource
from vault.recall.embed.embedder import Embedder

NAME = "example/tiny"
ONE_SEARCH = """
import sys
from vault.recall.embed.embedder import Embedder
from vault.recall.cache import CacheFolder
from vault.recall.search_index import Index
from vault.entries.entry import Entry
index = Index(CacheFolder(None), Embedder(sys.argv[1]))
index.sync([Entry(id=str(n), text=f"Owns {n} canoes. " * 9, file="MEMORY") for n in range(int(sys.argv[2]))])
print(len(index.search("canoe", limit=1)), index.status().reason, "huggingface_hub" in sys.modules)
"""


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.requests.append(self.headers["User-Agent"])
        self.server.open.wait()
        file = self.server.files.get(self.path.partition("/resolve/")[2].partition("/")[2])
        self.body = file.read_bytes() if file else b""
        self.send_response(200 if file else 404)
        if self.server.files and not file:
            self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("X-Repo-Commit", "1" * 40)
        self.send_header("ETag", hashlib.sha256(self.body).hexdigest())
        self.send_header("Content-Length", str(len(self.body)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def files(embedder):
    return ModelSource(embedder.name).files()


@pytest.fixture
def hub(files, tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files = {"tokenizer.json": files.tokenizer, "onnx/model.onnx": files.weights}
        server.requests, server.open = [], threading.Event()
        server.open.set()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.open.set()
        server.shutdown()


def search_once(model, entry_count=1):
    command = [sys.executable, "-c", ONE_SEARCH, model, str(entry_count)]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)


def test_a_download_holds_up_no_command_and_outlives_the_one_that_started_it(hub, index_of):
    hub.open.clear()

    assert search_once(NAME).stdout == f"1 {NAME} is being downloaded False\n"
    hub.open.set()
    eventually(ModelSource(NAME).files, 60)

    hub.requests.clear()
    assert first(index_of(entries(), Embedder(NAME)), "paddling on the river") == "canoe"
    assert hub.requests == []


def test_a_failed_download_is_reported_and_not_tried_again_for_a_while(hub, index_of, tmp_path):
    served, hub.files = hub.files, {}
    index_of(entries(), Embedder(NAME)).warm()
    hub.files = served
    hub.requests.clear()

    later = index_of(entries(), Embedder(NAME))
    later.warm()

    assert first(later, "canoe") == "canoe"
    assert "could not be downloaded" in later.status().reason
    assert hub.requests == []

    [note] = (tmp_path / "hub").rglob("memvault.txt")
    os.utime(note, (time.time() - RETRY_SECONDS,) * 2)
    afterwards = index_of(entries(), Embedder(NAME))
    afterwards.warm()
    assert afterwards.status().reason is None


def test_offline_mode_searches_by_keyword_and_says_so(hub, index_of, monkeypatch, tmp_path):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    index = index_of(entries(), Embedder(NAME))

    index.warm()

    assert first(index, "canoe") == "canoe"
    assert "HF_HUB_OFFLINE" in index.status().reason
    assert not (tmp_path / "hub").exists()


def test_asking_for_the_status_starts_no_download(hub, index_of, tmp_path):
    assert "at the first search" in index_of(entries(), Embedder(NAME)).status().reason
    assert not (tmp_path / "hub").exists()


def test_a_process_exits_cleanly_in_the_middle_of_a_backlog_without_loading_the_hub_client(embedder):
    done = search_once(embedder.name, 5000)

    assert done.stdout.endswith("of 5,000 entries are not embedded yet False\n")
    assert done.stderr == ""


def test_a_model_can_be_a_folder(files, index_of, tmp_path):
    shutil.copy(files.tokenizer, tmp_path / "tokenizer.json")
    shutil.copy(files.weights, tmp_path / "model.onnx")

    assert first(index_of(entries(), Embedder(str(tmp_path))), "paddling on the river") == "canoe"


@pytest.mark.parametrize(("weights", "reason"), [(None, "nor a folder with"), (b"junk", "can't be loaded")])
def test_a_missing_or_broken_model_leaves_keyword_search_and_a_reason(
    files, index_of, tmp_path, weights, reason
):
    shutil.copy(files.tokenizer, tmp_path / "tokenizer.json")
    if weights:
        (tmp_path / "model.onnx").write_bytes(weights)
    index = index_of(entries(), Embedder(str(tmp_path)))

    index.warm()

    assert first(index, "canoe") == "canoe"
    assert reason in index.status().reason


def test_the_english_model_leaves_out_scripts_that_it_cannot_read(embedder):
    assert embedder.model.readable("Déjà vu 部署 привет").split() == ["Déjà", "vu"]
    assert len(embedder.model.embed(["配置文件都放在 /etc 目录下面"])[0]) == 0


def test_texts_embedded_together_get_nearly_the_vectors_that_they_get_alone(embedder):
    texts = [
        "Owns a canoe",
        "喜欢绿茶",
        "The ferry leaves at noon and returns at dusk. " * 30,
        "Has a bad knee",
    ]

    together = embedder.model.embed(texts)

    assert [len(vectors) for vectors in together] == [1, 0, 4, 1]
    for text, vectors in zip(texts, together, strict=True):
        assert ((embedder.model.embed([text])[0] * vectors).sum(axis=1) > 0.97).all()
