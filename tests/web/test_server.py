"""Who gets an answer, and how the server starts and stops."""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.programs import MEMVAULT, ROOT, memvault
from vault.errors import InvalidInput
from vault.web.api import ROUTES
from vault.web.app import MAX_BODY_BYTES
from vault.web.server import Panel

EVERY_ROUTE = [(method, path) for method, path, _ in ROUTES] + [("GET", "/api/live"), ("GET", "/api/key")]


@pytest.mark.parametrize("authorization", [b"", b"Bearer wrong", "Bearer é".encode()])
def test_every_api_path_needs_the_token(client, vault, authorization):
    entry = vault.add("Staging listens on 3080")

    for method, path in [*EVERY_ROUTE, ("GET", "/api"), ("GET", "/api/unknown"), ("GET", "/%61pi/stats")]:
        answer = client.request(method, path.format(id=entry.id), headers={"Authorization": authorization})
        assert answer.status_code == 401, path
    assert vault.entries() == [entry]


def test_a_foreign_host_or_origin_is_refused_even_with_the_token(client, vault):
    foreign = [
        {"Host": "rebound.invalid"},
        {"Host": "localhost.rebound.invalid"},
        {"Origin": "https://other.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ]

    for headers in foreign:
        assert client.get("/", headers=headers).status_code == 403
        assert client.post("/api/entries", json={"text": "planted"}, headers=headers).status_code == 403
    assert vault.entries() == []


def test_a_tunnel_or_proxy_on_another_local_port_is_answered(client):
    headers = {"Host": "localhost:3080", "Origin": "http://localhost:3080"}

    assert client.post("/api/entries", json={"text": "Through a tunnel"}, headers=headers).is_success


def test_a_body_past_the_limit_is_refused_however_it_is_sent(client):
    body = b" " * (MAX_BODY_BYTES + 1)

    assert client.post("/api/entries", content=body).status_code == 413
    assert client.post("/api/entries", content=iter([body])).status_code == 413


def test_the_page_comes_with_a_strict_policy_and_holds_no_token(client, panel):
    answer = client.get("/", headers={"Authorization": ""})

    assert answer.is_success
    assert panel.token not in answer.text
    assert answer.headers["Content-Security-Policy"].startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in answer.headers["Content-Security-Policy"]


def test_only_the_pages_own_files_are_served(client):
    assert client.get("/js/main.js").headers["Content-Type"].startswith("text/javascript")
    assert client.get("/%2e%2e/server.py").status_code == 404


def test_the_panel_will_not_listen_beyond_loopback(vault):
    with pytest.raises(InvalidInput, match="only on this machine"):
        Panel(vault, host="0.0.0.0")


def test_each_panel_has_a_token_of_its_own(vault):
    assert Panel(vault).token != Panel(vault).token


def test_a_resumed_panel_has_its_old_port_and_key_but_not_its_old_token(vault):
    def key(panel, token):
        address, headers = f"http://127.0.0.1:{panel.port}/api/key", {"Authorization": f"Bearer {token}"}
        return httpx.get(address, headers=headers, timeout=60, trust_env=False).json().get("key")

    with Panel(vault, resume=True) as first:
        first_key = key(first, first.token)
    with Panel(vault, resume=True) as second:
        assert (second.port, key(second, second.token), key(second, first.token)) == (
            first.port,
            first_key,
            None,
        )

        # Its port is taken now, and a key that tabs use there must not work elsewhere.
        with Panel(vault, resume=True) as third:
            assert third.port != first.port
            assert key(third, third.token) not in (first_key, None)


def test_a_waiting_page_hears_of_a_hand_edit(client, folder):
    seen = client.get("/api/live").json()["revision"]

    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(client.get, "/api/live", params={"seen": seen})
        (folder / "MEMORY.md").write_text("Bins go out Tuesday")
        assert waiting.result().json()["revision"] != seen


def test_stopping_frees_the_port_and_leaves_the_vault_open(vault, panel, client):
    assert client.get("/api/entries").is_success

    panel.stop()

    with Panel(vault, panel.port):
        assert vault.add("Still open").source == "library"


def test_serve_prints_a_working_address_and_ends_cleanly(folder):
    (folder / "MEMORY.md").write_text("Bins go out Tuesday")
    command = [*MEMVAULT, "serve", "--port", "0", "--dir", str(folder)]

    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = httpx.URL(server.stdout.readline().strip())
            headers = {"Authorization": f"Bearer {url.params['token']}"}
            listed = httpx.get(url.join("api/entries"), headers=headers, timeout=60, trust_env=False).json()
        finally:
            server.terminate()
        complaints = server.stderr.read()

    assert [entry["text"] for entry in listed["entries"]] == ["Bins go out Tuesday"]
    assert "Traceback" not in complaints
    assert server.returncode == 0 or os.name == "nt"


def test_serve_says_when_its_port_is_taken(panel, folder):
    done = memvault("serve", "--port", panel.port, "--dir", folder, check=False)

    assert done.returncode == 1
    assert f"Can't listen on port {panel.port}" in done.stderr


def test_the_manual_lists_exactly_the_routes_there_are():
    listed = re.findall(r"^\| `([A-Z]+) (/api/\S+)`", (ROOT / "docs/routes.md").read_text("utf-8"), re.M)

    assert sorted(listed) == sorted(EVERY_ROUTE)
