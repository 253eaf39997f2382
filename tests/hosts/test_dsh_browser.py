"""The panel inside real DSH, in real Chromium."""

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from bench.panel import CHROMIUM_FLAGS, CHROMIUM_NAMES
from tests.hosts.helpers import PATIENT, STAGING, bare_environment
from tests.hosts.real_dsh import NpmDsh, installed
from tests.support.programs import on_path

ANY_PORT = ("--no-open", "--port", "0")
WAIT = {"timeout": 90_000}


@pytest.fixture
def page(tmp_path):
    with sync_playwright() as playwright:
        program, variables = on_path(*CHROMIUM_NAMES), bare_environment(tmp_path)
        browser = playwright.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS, env=variables)
        page = browser.new_context(locale="en-GB").new_page()
        page.set_default_timeout(WAIT["timeout"])
        yield page


def shows_and_follows(dsh, panel):
    expect(panel.get_by_role("heading", name="Learned lately")).to_be_visible(**WAIT)
    panel.get_by_role("link", name="Search").click()
    expect(panel.get_by_text(STAGING)).to_be_visible(**WAIT)
    dsh.write("MEMORY.md", STAGING, "喜欢绿茶")
    expect(panel.get_by_text("喜欢绿茶")).to_be_visible(**WAIT)


def makes_a_rule(dsh, panel):
    panel.get_by_role("button", name="New memory").click()
    panel.get_by_role("textbox", name="Memory", exact=True).fill("Use pnpm")
    panel.locator("select[name=kind]").select_option("rule")
    panel.get_by_label("Guards").fill("npm install")
    panel.get_by_label("Try a command").fill("npm install zod")
    expect(panel.get_by_text("Caught by npm install")).to_be_visible(**WAIT)
    panel.get_by_role("button", name="Save").click()
    expect(panel.locator(".entry .trigger")).to_have_text("npm install", **WAIT)
    assert "Use pnpm" in dsh.read("MEMORY.md")


def test_on_the_npm_build_the_panel_is_among_dshs_settings_and_closed_to_other_sites(tmp_path, page):
    with installed(tmp_path, build=NpmDsh, **PATIENT) as dsh, dsh.running("web", *ANY_PORT) as web:
        dsh.write("MEMORY.md", STAGING)
        address = web.wait_for(r"http://127[\w.:]+")[0]

        page.goto(address)
        for button in ("Continue", "Settings", "Dark", "Memory"):
            page.get_by_role("button", name=button, exact=True).click()

        panel = page.frame_locator("iframe[title=memvault]")
        shows_and_follows(dsh, panel)
        expect(panel.locator("html")).to_have_attribute("data-theme", "dark")
        expect(panel.get_by_role("link", name="Overview")).to_be_in_viewport()
        makes_a_rule(dsh, panel)
        for button in ("General", "English"):
            page.get_by_role("button", name=button, exact=True).click()
        page.get_by_text("中文").click()
        page.get_by_role("button", name="记忆", exact=True).click()
        expect(panel.get_by_role("heading", level=1)).to_have_text("首页", **WAIT)
        with httpx.Client(base_url=f"{address}/memvault/api", trust_env=False, timeout=90) as client:
            senders = [{"Origin": address}, {"Origin": "http://127.0.0.1:1"}, {"Host": "elsewhere.invalid"}]
            answers = [client.post("/entries", json={"text": f"From {one}"}, headers=one) for one in senders]
        assert [answer.status_code == 403 for answer in answers] == [False, True, True]
        assert dsh.read("MEMORY.md").count("From ") == 1


def test_where_dsh_has_a_login_the_panel_opens_only_after_it(tmp_path, page):
    with installed(tmp_path, **PATIENT) as dsh, dsh.running("web", *ANY_PORT) as web:
        dsh.write("MEMORY.md", STAGING)
        login, address = web.wait_for(r"((http://[\w.:]+)/\?token=\S+)").groups()

        refused = page.goto(f"{address}/memvault/")
        page.goto(login)
        with page.expect_popup() as opened:
            page.get_by_role("link", name="memvault").click()

        assert refused.status == 401
        shows_and_follows(dsh, opened.value)
        # This build's own page stops for want of a package, and lists each plugin that did not start.
        assert "dsh-memvault" in page.evaluate("__DSH_BOOT__.entries.map((entry) => entry.id)")
        expect(page.get_by_text("Failed to load plugins")).to_be_visible(**WAIT)
        assert "dsh-memvault" not in page.inner_text("body")
