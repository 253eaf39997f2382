"""A running panel, a client for its routes, and one real Chromium for all the tests of the page."""

import os
import shutil
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from bench.panel import CHROMIUM_FLAGS, CHROMIUM_NAMES
from tests.support.programs import on_path
from vault.web.server import Panel

expect.set_options(timeout=20_000)


@pytest.fixture
def vault(open_vault, monkeypatch):
    """Searched by words alone, so that no test depends on the embedding model."""
    monkeypatch.setenv("MEMVAULT_EMBEDDINGS", "off")
    return open_vault()


@pytest.fixture
def panel(vault):
    with Panel(vault) as running:
        yield running


@pytest.fixture
def client(panel):
    headers = {"Authorization": f"Bearer {panel.token}"}
    with httpx.Client(
        base_url=f"http://127.0.0.1:{panel.port}", headers=headers, timeout=60, trust_env=False
    ) as made:
        yield made


@pytest.fixture(scope="package")
def browser(tmp_path_factory):
    """It ends with this package, because Playwright keeps an event loop running in the tests' thread."""
    with sync_playwright() as playwright:
        own = playwright.chromium.executable_path
        use_own = not any(map(shutil.which, CHROMIUM_NAMES)) and Path(own).exists()
        home = str(tmp_path_factory.mktemp("browser"))
        yield playwright.chromium.launch(
            executable_path=own if use_own else on_path(*CHROMIUM_NAMES),
            args=CHROMIUM_FLAGS,
            env={**os.environ, "HOME": home, "XDG_CONFIG_HOME": home, "XDG_CACHE_HOME": home},
        )


@pytest.fixture
def visit(browser, panel):
    """Opens a view of the panel, or any `url`. A script error or a breach of the page's policy fails the test."""
    pages, complaints = [], []

    def open_page(view="memories", *, url="", **options):
        page = browser.new_page(**{"locale": "en-GB", "reduced_motion": "reduce", **options})
        pages.append(page)
        page.on("pageerror", complaints.append)
        page.on(
            "console", lambda said: "Content Security Policy" in said.text and complaints.append(said.text)
        )
        page.goto(url or f"{panel.url}#{view}")
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not complaints


@pytest.fixture
def proxy(panel):
    """The address of the panel behind a plain proxy that serves it under a prefix and adds the token."""

    class Forward(BaseHTTPRequestHandler):
        def forward(self):
            if not self.path.startswith("/memvault/"):
                return self.send_error(404)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {**self.headers, "Authorization": f"Bearer {panel.token}"}
            with suppress(OSError), closing(HTTPConnection("127.0.0.1", panel.port)) as upstream:
                upstream.request(self.command, self.path.removeprefix("/memvault"), body, headers)
                answer = upstream.getresponse()
                self.send_response_only(answer.status)
                for header in answer.getheaders():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(answer.read())
            return None

        do_GET = do_DELETE = forward  # noqa: N815 - the library's names

    with ThreadingHTTPServer(("127.0.0.1", 0), Forward) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/memvault/"
        server.shutdown()
