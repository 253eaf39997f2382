"""Review and History in real Chromium, while real Hermes writes to the same files."""

import pytest
from playwright.sync_api import expect

from tests.hosts.helpers import STAGING
from tests.hosts.real_hermes import running
from tests.web.using import in_browser, press, texts

pytestmark = in_browser


@pytest.fixture
def folder(home):
    path = home / ".hermes" / "memories"
    path.mkdir(parents=True)
    (path / "MEMORY.md").write_text(STAGING)
    return path


@pytest.fixture
def hermes(home, folder, panel):
    with running(home, folder) as started:
        started.start()
        started.hear("Hello")
        yield started


def test_what_hermes_replaces_is_one_change_of_its_own_which_one_click_undoes(visit, vault, hermes):
    page = visit("history")
    expect(page.locator(".change")).to_have_count(1)
    moved = STAGING.replace("3080", "3081")

    assert hermes.write({"action": "replace", "target": "memory", "old_text": STAGING, "content": moved})

    change = page.locator('.change[data-by="auto"]')
    expect(change.get_by_role("heading")).to_have_text("Hermes")
    expect(change.locator("ins")).to_have_text("3081")
    expect(page.locator(".change")).to_have_count(2)
    change.get_by_role("button", name="Undo").click()
    expect(change).to_contain_text("Undone")
    assert [(entry.text, entry.owner) for entry in vault.entries()] == [(STAGING, "human")]


def test_hermess_adds_that_an_old_copy_drops_are_restored_from_review_and_hermes_goes_on(
    visit, vault, folder, hermes
):
    page = visit("review")
    for text in ("Owns a canoe", "Owns a kiln"):
        assert hermes.write({"action": "add", "target": "memory", "content": text})

    (folder / "MEMORY.md").write_text(f"{STAGING}\n")

    expect(page.locator(".review .diff")).to_have_text(["Owns a canoe", "Owns a kiln"])
    press(page, "Restore")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert hermes.write({"action": "remove", "target": "memory", "old_text": "Owns a kiln"})
    assert texts(vault) == [STAGING, "Owns a canoe"]
