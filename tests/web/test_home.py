"""The opening view, in real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.web.using import (
    LEARNING,
    hand_off,
    in_browser,
    learn,
    memory_text,
    message,
    press,
    repository,
    row,
    short_row,
    texts,
)
from vault.text.dates import SECONDS_A_DAY

pytestmark = in_browser


def lately(page):
    return page.get_by_role("list", name="Learned lately").locator(".prose")


def test_it_opens_on_what_was_learned_and_each_is_kept_corrected_or_removed_in_one_step(
    visit, vault, open_vault
):
    vault.add("Owns a canoe")
    learn(open_vault(clock=lambda: vault.now() - 8 * SECONDS_A_DAY), "Used Jenkins")
    kept = learn(vault, "Staging listens on 3080", quote="listening on 3080", said_by="tool")
    learn(vault, "Bins go out Tuesday")
    learn(vault, "Lives in Oslo")
    page = visit("")
    expect(lately(page)).to_have_text(["Lives in Oslo", "Bins go out Tuesday", "Staging listens on 3080"])
    expect(short_row(page, "Staging")).to_contain_text("From a tool's output")

    press(short_row(page, "Staging"), "Keep")
    expect(lately(page)).to_have_count(2)
    press(short_row(page, "Oslo"), "Remove")
    press(short_row(page, "Bins"), "Correct")
    memory_text(page).fill("Bins go out Friday")
    press(page, "Save")

    expect(page.get_by_text("Nothing from the last 7 days")).to_be_visible()
    assert texts(vault) == ["Owns a canoe", "Used Jenkins", "Staging listens on 3080", "Bins go out Friday"]
    with vault.change(LEARNING) as draft:
        draft.remove(kept.id)
    assert (vault.get(kept.id).owner, len(vault.reviews())) == ("human", 1)


def test_one_key_goes_through_the_list_and_u_takes_the_last_step_back(visit, vault):
    for text in ("Lives in Oslo", "Owns a canoe", "Owns a kiln"):
        learn(vault, text)
    page = visit("")

    short_row(page, "kiln").get_by_role("button", name="Keep").press("Enter")
    expect(short_row(page, "canoe").get_by_role("button", name="Keep")).to_be_focused()
    page.keyboard.press("Enter")
    expect(lately(page)).to_have_text(["Lives in Oslo"])
    page.keyboard.press("u")

    expect(lately(page)).to_have_text(["Owns a canoe", "Lives in Oslo"])
    assert [entry.owner for entry in vault.entries()] == ["auto", "auto", "human"]


def test_the_keys_for_search_and_a_new_memory_work_from_here(visit, vault):
    page = visit("")
    expect(page.get_by_text("Nothing is waiting or failing")).to_be_visible()

    page.keyboard.press("/")
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.go_back()
    expect(page.get_by_role("heading", level=1)).to_be_focused()
    expect(page.get_by_role("heading", level=1)).to_have_text("Home")
    page.keyboard.press("n")
    expect(memory_text(page)).to_be_focused()
    page.keyboard.type("Owns a canoe")
    page.keyboard.press("Control+Enter")

    expect(row(page, "canoe")).to_be_visible()
    assert texts(vault) == ["Owns a canoe"]


@pytest.mark.parametrize(("verb", "method"), [("keep", "POST"), ("", "DELETE")])
def test_words_that_changed_unseen_are_neither_kept_nor_removed(client, vault, verb, method):
    entry = learn(vault, "Staging listens on 3081")

    path = f"/api/entries/{entry.id}/{verb}".rstrip("/")
    answer = client.request(method, path, json={"expect": "Staging listens on 3080"})

    assert (answer.status_code, vault.get(entry.id).owner) == (409, "auto")


def test_a_correction_outlives_a_reload_and_more_learning(visit, vault):
    learn(vault, "Bins go out Tuesday")
    page = visit("")
    press(page, "Correct")
    memory_text(page).fill("Bins go out Friday")
    page.on("dialog", lambda dialog: dialog.accept())

    page.reload()
    expect(memory_text(page)).to_have_value("Bins go out Friday")
    for number in range(8):
        learn(vault, f"Shelf {number} holds box {number}")
    expect(lately(page).first).to_contain_text("Shelf 7")
    press(page, "Show more")
    expect(lately(page)).to_have_count(8)
    press(page, "Save")

    expect(message(page)).to_contain_text("Saved")
    assert texts(vault)[0] == "Bins go out Friday"


def test_each_project_shows_its_latest_and_its_unfinished_work_or_else_its_last_turn(visit, vault, tmp_path):
    shop, blog = repository(tmp_path / "shop"), repository(tmp_path / "blog")
    hand_off(vault, shop, "a", "Refunds still fail.", ago=300)
    hand_off(vault, shop, "b", "The logo is in.", done=True, ago=200)
    hand_off(vault, shop, "c", "Search is shipped.", done=True, ago=100)
    with vault.session("d", workspace=blog, agent="codex") as session:
        session.capture("Move the feed to Atom", "The feed validates; redirects are left.")
    page = visit("")
    work = page.get_by_role("list", name="Where work stands")

    expect(work.locator("> li")).to_contain_text(
        ["blog", "redirects are left", "shop", "Search is shipped", "Refunds still fail"]
    )
    expect(work).not_to_contain_text("logo")
    expect(short_row(page, "Refunds")).to_contain_text("Unfinished")
    expect(lately(page)).to_have_count(0)
    page.get_by_role("link", name="3 hand-offs").click()

    expect(page.locator(".entry .kind")).to_have_text(["Hand-off"] * 3)


def test_a_failure_comes_and_goes_with_its_fix_in_chinese_on_a_phone(visit, vault, open_vault):
    entry = vault.add("Lives in Oslo")
    learn(vault, "周五下午部署测试环境")
    page = visit("", locale="zh-CN", viewport={"width": 320, "height": 640})
    expect(page.get_by_text("没有待处理的事项")).to_be_visible()
    failures = open_vault().failures

    failures.set("learning", "Learning failed: the model failed: 429.", "Run `memvault doctor`.")
    expect(page.locator(".attention")).to_contain_text("学习失败：模型出错：429。请运行 memvault doctor。")
    expect(page.locator('nav [data-view="home"]')).to_contain_text("!")
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    failures.clear("learning")
    expect(page.locator(".attention .notice")).to_have_count(0)
    with vault.change(LEARNING) as draft:
        draft.remove(entry.id)
    page.locator(".attention").get_by_role("link", name="1 项待审").click()

    expect(page.locator(".review")).to_contain_text("Lives in Oslo")
