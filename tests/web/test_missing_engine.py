"""What DSH's frame shows when the engine can't start: the plugin's own modules, in Node, seen in Chromium."""

import subprocess

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.programs import ROOT, on_path
from tests.web.using import in_browser

pytestmark = in_browser

SERVER = """
import { createServer } from 'node:http'
const { Memory } = await import(process.argv[1] + '/memory.mjs')
const { servePanel } = await import(process.argv[1] + '/panel.mjs')

const memory = new Memory({ host: 'dsh', python: 'gone/<b>python', settings: {}, say() {} })
const register = ({ handler }) => {
  const server = createServer(handler).listen(0, '127.0.0.1', () => console.log(server.address().port))
}
servePanel({ effect: (run) => run(), on() {}, get() {}, webServer: { register } }, () => memory.panel({}))
"""


@pytest.fixture
def address():
    plugin = (ROOT / "vault/hosts/dsh/plugin").as_uri()
    command = [on_path("node"), "--input-type=module", "-e", SERVER, plugin]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        yield f"http://127.0.0.1:{int(server.stdout.readline())}/memvault/"
        server.kill()


def test_a_missing_engine_is_shown_with_its_cause_and_the_next_step(visit, address):
    page = visit(url=address)

    expect(page.get_by_role("heading")).to_have_text("The memory engine is not answering.")
    expect(page.get_by_text("gone/<b>python can't be run")).to_be_visible()
    expect(page.locator("code")).to_have_text(["memvault doctor", "memvault install dsh"])
    expect(visit(url=address, locale="zh-CN").get_by_role("heading")).to_have_text("记忆引擎没有响应。")
    assert "memvault doctor" in httpx.get(f"{address}api/stats", trust_env=False).json()["error"]
