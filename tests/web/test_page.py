"""The page, used in real Chromium."""

import re

from playwright.sync_api import expect

from tests.support.programs import eventually
from tests.web.using import in_browser, learn, memory_text, press, row, start_editing, texts
from vault.entries.change import Author
from vault.learn.capture.turns import Turn
from vault.web.snapshot import render_html

pytestmark = in_browser

VIEWS = ("home", "memories", "agent", "review", "history", "skills", "sessions", "connections", "overview")
HOSTILE = (
    '<img src=x onerror="window.ran=1"></script><script>window.ran=1</script> '
    "[go](javascript:window.ran=1) ![beacon](http://127.0.0.1:1/beacon.png) [docs](https://docs.invalid)"
)


def test_a_memory_is_added_and_edited_with_the_keyboard_alone(visit, vault, folder):
    page = visit()
    expect(page.get_by_text("No memories yet")).to_be_visible()

    page.keyboard.press("n")
    page.keyboard.type("Use **pnpm**")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".entry strong")).to_have_text("pnpm")

    page.get_by_role("button", name="Edit").press("Enter")
    page.keyboard.type(", not npm")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".entry .prose")).to_have_text("Use pnpm, not npm")
    expect(page.get_by_role("button", name="Edit")).to_be_focused()
    assert (folder / "MEMORY.md").read_text().strip() == "Use **pnpm**, not npm"
    assert [change.source for change in vault.log()] == ["panel", "panel"]


def test_search_and_filters_narrow_the_list_and_survive_a_reload(visit, vault):
    vault.add("Staging listens on 3080", tags=["ops"])
    vault.add("周五下午部署测试环境")
    vault.add("Is vegetarian", file="USER")
    vault.add("Used to run Jenkins", file="ARCHIVE")
    page = visit()
    shown = page.locator(".entry .prose")

    page.get_by_role("searchbox").press_sequentially("stagign")
    expect(shown).to_have_text(["Staging listens on 3080"])
    page.get_by_role("searchbox").fill("部署")
    expect(shown).to_have_text(["周五下午部署测试环境"])
    press(page, "Show all")
    expect(shown).to_have_count(3)
    page.get_by_label("Include archived").check()
    expect(shown).to_have_count(4)
    page.get_by_role("button", name="Profile").click()
    expect(shown).to_have_text(["Is vegetarian"])

    page.reload()
    expect(shown).to_have_text(["Is vegetarian"])
    assert "token" not in page.url


def test_quick_clicks_on_importance_add_up_and_a_pin_sticks(visit, vault):
    entry = vault.add("Staging listens on 3080")
    page = visit()

    page.get_by_role("button", name="More important").evaluate("(up) => [1, 2, 3].forEach(() => up.click())")
    expect(page.locator(".importance")).to_have_text("8")
    press(page, "Pin to the opener")

    expect(page.get_by_role("button", name="Pin to the opener")).to_have_attribute("aria-pressed", "true")
    assert (vault.get(entry.id).importance, vault.get(entry.id).pinned) == (8, True)


def test_a_hand_edit_shows_without_a_reload_and_disturbs_no_typing(visit, folder):
    (folder / "MEMORY.md").write_text("Staging listens on 3080\n§\nBins go out Tuesday", "utf-8")
    page = visit()
    start_editing(page, "Bins", "Bins go out")

    (folder / "MEMORY.md").write_text("Staging listens on 3081\n§\nBins go out Tuesday", "utf-8")

    expect(row(page, "Staging")).to_contain_text("3081")
    page.keyboard.type(" Friday")
    page.get_by_role("link", name="History").click()
    expect(page.locator(".change").first).to_contain_text("Text editor")
    page.go_back()
    expect(memory_text(page)).to_have_value("Bins go out Friday")


def test_an_edit_that_collides_shows_both_versions_and_overwrites_only_when_told(visit, vault, folder):
    vault.add("Staging listens on port 3080")
    page = visit()
    start_editing(page, "Staging", "Staging listens on port 4000")
    (folder / "MEMORY.md").write_text("Staging listens on port 3081")

    press(page, "Save")

    expect(page.locator(".versions .said")).to_have_text([re.compile("3081"), re.compile("4000")])
    assert texts(vault) == ["Staging listens on port 3081"]
    press(page, "Save mine instead")
    expect(row(page, "Staging")).to_contain_text("4000")
    assert texts(vault) == ["Staging listens on port 4000"]


def test_typing_outlives_a_refusal_and_the_entrys_deletion(visit, vault):
    entry = vault.add("Bins go out Tuesday", importance=8, tags=["home"])
    page = visit()
    start_editing(page, "Bins", "x" * 12_001)
    press(page, "Save")
    expect(page.locator(".editor")).to_contain_text("the limit is 12,000")

    memory_text(page).fill("Bins go out Friday")
    vault.forget(entry.id)
    press(page, "Save")
    press(page, "Add it again")

    expect(row(page, "Friday")).to_be_visible()
    assert [(e.text, e.importance, e.tags) for e in vault.entries()] == [("Bins go out Friday", 8, ("home",))]


def test_a_deletion_is_undone_from_its_message_and_an_old_change_from_the_history(visit, vault):
    vault.add("Staging listens on 3080")
    vault.add("Bins go out Tuesday")
    page = visit()

    row(page, "Bins").get_by_role("button", name="Delete").dblclick(delay=200)
    expect(page.locator(".entry .prose")).to_have_text(["Staging listens on 3080"])
    press(page, "Undo")
    expect(row(page, "Bins")).to_be_visible()

    page.get_by_role("link", name="History").click()
    press(page, "Undo change 1")
    expect(page.locator('.change[data-id="1"]')).to_contain_text("Undone")
    assert texts(vault) == ["Bins go out Tuesday"]


def test_suggestions_show_as_diffs_to_accept_or_reject(visit, vault):
    home, boat = vault.add("Lives in Oslo"), vault.add("Owns a canoe")
    with vault.change(Author("learn", "auto")) as draft:
        draft.update(home.id, text="Lives in Bergen")
        draft.remove(boat.id)
    page = visit("review")
    move = page.locator(".review", has_text="Lives in")

    expect(page.locator('nav [data-view="review"] .waiting')).to_have_text("2")
    expect(move.locator("del")).to_have_text("Oslo")
    expect(move.locator("ins")).to_have_text("Bergen")
    press(move, "Accept")
    expect(move).to_have_count(0)
    press(page, "Keep as it is")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    assert texts(vault) == ["Lives in Bergen", "Owns a canoe"]


def test_the_agents_view_shows_the_opener_and_what_a_message_recalls(visit, vault):
    vault.add("Staging listens on port 3080")
    vault.add("Is vegetarian", file="USER")
    page = visit("agent")

    page.get_by_role("textbox", name="Message").fill("which port does staging listen on?")

    expect(page.locator(".verdict.recalled .entry-link")).to_have_text(["Staging listens on port 3080"])
    assert (
        page.get_by_role("region", name="Opener").text_content()
        == vault.opening(vault.situation(workspace=vault.folder.anchor), preview=True).text
    )


def test_a_long_list_loads_as_it_is_scrolled(visit, folder):
    (folder / "MEMORY.md").write_text("\n§\n".join(f"Shelf {n} holds box {n}" for n in range(100)), "utf-8")
    page = visit("memories?order=file")
    expect(page.locator(".entry")).to_have_count(40)

    eventually(lambda: page.keyboard.press("End") or page.locator(".entry").count() == 100)

    assert page.locator(".entry").last.locator(".prose").text_content().strip() == "Shelf 99 holds box 99"


def test_the_page_says_when_it_has_no_token_or_no_server_and_recovers(visit, vault, panel):
    stranger = visit(url=f"http://127.0.0.1:{panel.port}/")
    expect(stranger.get_by_role("alert")).to_contain_text("not signed in")
    page = visit()
    expect(page.get_by_text("No memories yet")).to_be_visible()

    panel.stop()
    expect(page.get_by_role("alert")).to_contain_text("not answering")
    vault.add("Added meanwhile")
    panel.start()

    expect(row(page, "Added meanwhile")).to_be_visible()
    expect(page.get_by_text("not answering")).to_have_count(0)


def test_a_broken_file_is_named_while_the_others_still_show(visit, vault, folder):
    vault.add("Staging listens on 3080")
    page = visit()

    (folder / "skills.json").write_text("{ not json")

    expect(page.locator(".notice")).to_contain_text("skills.json")
    expect(row(page, "Staging")).to_be_visible()


def test_language_and_theme_follow_the_browser_until_they_are_chosen(visit):
    page = visit(locale="zh-CN", color_scheme="dark")
    expect(page.get_by_role("heading", level=1)).to_have_text("记忆")
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 22, 20)")

    press(page, "切换浅色和深色")
    press(page, "English")

    expect(page.get_by_role("heading", level=1)).to_have_text("Memories")
    expect(page.locator("body")).to_have_css("background-color", "rgb(243, 245, 241)")


def test_hostile_text_stays_text_in_every_view_and_fits_a_phone(visit, vault, panel):
    text = f"{HOSTILE} {'unbroken' * 30}"
    entry = vault.add(text, title=HOSTILE, tags=["<img src=x>"])
    with vault.change(Author("<img src=x>", "auto"), text) as draft:
        draft.update(entry.id, text=f"{text} again")
        vault.skills.put(draft, {"name": "learned-x", "description": text, "content": text})
    vault.sessions.add([Turn(session=HOSTILE, time=vault.now(), workspace=text, user=text, assistant=text)])
    learn(vault, f"{text} learned", rule=True, guards=("'<img src=x>'",), paths=(text,), quote=text)
    vault.failures.set("learning", text, text)
    vault.people.meet("telegram-202", HOSTILE)
    page = visit(viewport={"width": 360, "height": 700})
    asked = []
    page.on("request", lambda request: asked.append(request.url))

    for view in VIEWS:
        page.locator(f'nav [data-view="{view}"]').click()
        expect(page.locator(f'nav [data-view="{view}"]')).to_have_attribute("aria-current", "page")
        expect(page.locator("main")).to_contain_text('<img src=x onerror="window.ran=1">')
        expect(page.locator('main :is(img, script, [href^="javascript"])')).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view
        assert not re.search(
            r"^\s*- (button|link|textbox|combobox):?$", page.locator("body").aria_snapshot(), re.M
        )
    assert page.evaluate("window.ran") is None
    assert all(url.startswith(f"http://127.0.0.1:{panel.port}/") for url in asked)


def test_the_page_works_under_a_prefix_with_a_token_that_a_proxy_adds(visit, vault, folder, proxy):
    page = visit(url=f"{proxy}#memories")
    expect(page.get_by_text("No memories yet")).to_be_visible()

    (folder / "MEMORY.md").write_text("Bins go out Tuesday")
    press(row(page, "Bins"), "Delete")

    expect(page.get_by_text("No memories yet")).to_be_visible()
    assert vault.log(1)[0].source == "panel"


def test_the_offline_copy_is_searchable_and_inert(visit, vault, tmp_path):
    vault.add("Staging listens on **3080**", tags=["ops"])
    vault.add("周五下午部署测试环境", file="ARCHIVE")
    vault.add(HOSTILE, title=HOSTILE, tags=["<img src=x>"])
    vault.add("Run pkg/__main__.py on src/*/test/*.py, 2*4*8 times")
    copy = tmp_path / "copy.html"
    copy.write_text(render_html(vault), "utf-8")
    page = visit(url=copy.as_uri(), offline=True)
    shown = page.locator("article:visible .prose")

    expect(shown).to_have_count(4)
    page.get_by_role("searchbox").fill("2*4")
    expect(shown).to_have_text(["Run pkg/__main__.py on src/*/test/*.py, 2*4*8 times"])
    page.get_by_role("searchbox").fill("ＯＰＳ staging")
    expect(shown).to_have_text(["Staging listens on 3080"])
    page.get_by_role("searchbox").fill("部署")
    expect(shown).to_have_text(["周五下午部署测试环境"])
    expect(page.locator('main :is(img, script, [href^="javascript"])')).to_have_count(0)
    assert page.evaluate("window.ran") is None
