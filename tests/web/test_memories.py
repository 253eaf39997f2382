"""Working with the list of memories, in real Chromium."""

import re
import subprocess
import threading
from functools import partial

import pytest
from playwright.sync_api import expect

from tests.support.programs import eventually
from tests.web.using import (
    LEARNING,
    add_all,
    answer,
    in_browser,
    is_marked_in_sight,
    memory_text,
    message,
    press,
    row,
    start_editing,
)
from vault.web.server import Panel

pytestmark = in_browser

SECRET = "sk-proj-" + "a1B2c3D4" * 6


def repository(path):
    subprocess.run(["git", "init", "-q", path], check=True)
    subprocess.run(
        ["git", "-C", path, "remote", "add", "origin", f"git@git.invalid:lin/{path.name}"], check=True
    )
    return path


def test_a_purge_asks_first_and_says_what_git_still_holds(visit, vault, folder):
    vault.add("Earns 91k at Numbatcorp")
    repository(folder)
    page = visit()
    press(page, "Details")

    press(page, "Erase for good")
    answer(page, "Cancel")
    assert len(vault.entries()) == 1
    press(page, "Erase for good")
    answer(page, "Erase")

    expect(message(page)).to_contain_text("Git's history still holds")
    assert vault.was_erased("Earns 91k at Numbatcorp")


def test_the_first_note_of_a_project_shows_its_repository_and_is_recalled_only_there(visit, vault, home):
    shop = repository(home / "teashop")
    (shop / "web").mkdir()
    page = visit()
    press(page, "New memory")
    memory_text(page).fill("Use pnpm")
    page.get_by_role("combobox", name="File").select_option("New project…")

    page.get_by_label("The project's folder").fill("~/teasop")
    expect(page.locator(".meaning")).to_contain_text("There is no folder")
    page.get_by_label("The project's folder").fill("~/teashop/web")
    expect(page.locator(".meaning")).to_contain_text(
        "New project teashop. Recalled in any checkout of git.invalid/lin"
    )
    press(page, "Save")

    expect(row(page, "Use pnpm")).to_contain_text("teashop")
    assert ["pnpm" in vault.opener(workspace=where) for where in (shop, home)] == [True, False]
    page.get_by_role("link", name="Connections").click()
    expect(page.get_by_text("git.invalid/lin/teashop")).to_be_visible()


def test_cues_and_an_end_date_are_shown_set_and_cleared(visit, vault):
    entry = vault.add("Priya is on leave", cues=["ask Priya"])
    page = visit()

    press(page, "Edit")
    page.get_by_label("Cues:").fill("ask Priya\n谁审支付")
    page.get_by_label("Ends on").fill("2020-03-12")
    press(page, "Save")
    expect(row(page, "Priya")).to_contain_text("Ended 12 Mar 2020")
    press(page, "Details")
    expect(page.locator(".cues span")).to_have_text(["ask Priya", "谁审支付"])

    press(page, "Edit")
    page.get_by_label("Ends on").fill("")
    press(page, "Save")
    expect(row(page, "Priya")).not_to_contain_text("Ended")
    assert (vault.get(entry.id).until, vault.get(entry.id).cues) == (None, ("ask Priya", "谁审支付"))


def test_a_text_that_only_looks_like_a_secret_is_vouched_for(visit, vault, folder):
    (folder / "MEMORY.md").write_text(f"The example key is {SECRET}")
    page = visit()

    expect(row(page, "example")).to_contain_text("Partly hidden from the agent")
    press(page, "Details")
    press(page, "It is no secret")
    expect(row(page, "example")).not_to_contain_text("Partly hidden")
    press(page, "New memory")
    memory_text(page).fill(f"The dummy key is {SECRET}")
    press(page, "Save")
    expect(page.locator(".editor")).to_contain_text("looks like a secret")
    assert len(vault.entries()) == 1
    press(page, "It is no secret: save it")

    expect(row(page, "dummy")).to_be_visible()
    assert vault.opener().count(SECRET) == 2


def test_linked_entries_are_listed_and_found_but_offer_no_change(visit, vault, home):
    (home / "notes.md").write_text("The kiln fires at 1240 degrees")
    vault.add("Owns a kiln")
    vault.links.add(home / "notes.md", everywhere=True)
    page = visit()

    page.get_by_role("button", name="Linked files").click()
    expect(page.locator(".entry")).to_contain_text(["Linked, read-only"])
    assert row(page, "1240").locator("button, input").count() == 1
    (home / "notes.md").write_text("The kiln fires at 1260 degrees now")
    expect(row(page, "1260")).to_be_visible()
    press(page, "Show all")
    page.get_by_role("searchbox").fill("kiln")
    expect(page.get_by_text("2 results")).to_be_visible()
    page.get_by_label("Select all").click()
    expect(page.get_by_text("1 selected")).to_be_visible()


def test_an_open_linked_note_follows_its_file_and_a_link_lists_only_its_own_notes(visit, vault, home):
    (home / "pots").mkdir()
    kiln = home / "pots/kiln.md"
    kiln.write_text("- The kiln fires at 1240 degrees\n- Glaze dries overnight")
    (home / "boats.md").write_text("The canoe is red")
    for path in (home / "pots", home / "boats.md"):
        vault.links.add(path, everywhere=True)
    [entry] = [entry for entry in vault.links.entries() if "1240" in entry.text]
    page = visit(f"memories?id={entry.id}")
    shown = page.locator(".entry .prose")
    expect(shown).to_contain_text(["1240"])

    kiln.write_text("- Glaze dries overnight\n- The kiln now fires at 1260 degrees")
    expect(shown).to_have_text(["The kiln now fires at 1260 degrees"])
    page.reload()
    expect(shown).to_have_text(["The kiln now fires at 1260 degrees"])
    kiln.write_text("- Glaze dries overnight")
    expect(page.locator(".advice")).to_contain_text("what its file says now")

    page.get_by_role("link", name="Connections").click()
    page.get_by_role("link", name="pots").click()
    expect(shown).to_have_text(["Glaze dries overnight"])


def test_a_quote_says_whose_words_it_was(visit, vault):
    labels = {
        ("user", "MEMORY"): "From your words",
        ("assistant", "MEMORY"): "From the agent's answer",
        ("attached", "MEMORY"): "From a pasted or attached text",
        ("", "MEMORY"): "Learned from",
        ("user", "people/telegram-101"): "From the words of telegram-101",
    }
    with vault.change(LEARNING) as draft:
        for n, (said_by, file) in enumerate(labels):
            draft.add(f"Shelf {n}", file, quote=f"shelf {n} it is", said_by=said_by)

    for view in ("memories?order=file", "history"):
        expect(visit(view).locator(".quote span")).to_have_text(list(labels.values()))


def test_a_search_points_to_the_archive_to_a_quote_and_to_the_end_of_a_long_text(visit, vault):
    vault.add("Owns a canoe", file="ARCHIVE")
    vault.add("A line of the log\n" * 60 + "The teapot leaks")
    with vault.change(LEARNING) as draft:
        draft.add("Is vegetarian", quote="no bacon for me")
    page = visit("memories?q=canoe")

    expect(page.locator(".advice")).to_contain_text("1 match is in the archive")
    press(page.locator(".advice"), "Include archived")
    expect(row(page, "canoe")).to_be_visible()
    for word in ("bacon", "teapot"):
        page.get_by_role("searchbox").fill(word)
        eventually(partial(is_marked_in_sight, page, word))


def test_a_two_digit_year_is_refused(visit, vault):
    entry = vault.add("Priya is on leave")
    page = visit()
    press(page, "Edit")

    page.get_by_label("Ends on").press_sequentially("111127")
    press(page, "Save")

    expect(page.locator(".editor .notice")).to_contain_text(
        "YYYY-MM-DD, such as 2027-03-12, not '0027-11-11'"
    )
    assert vault.get(entry.id).until is None


@pytest.mark.parametrize("code", ["# twice\nfor n in (1, 2):\n    run(n)", "    if late:\n        run()"])
def test_code_without_a_fence_keeps_its_shape_on_the_page_and_in_the_file(visit, folder, code):
    page = visit()
    press(page, "New memory")
    memory_text(page).fill(code)

    press(page, "Save")

    # A row has no text of this kind until the browser has laid it out.
    assert eventually(page.locator(".entry pre").inner_text).rstrip() == code
    assert code in (folder / "MEMORY.md").read_text()


def test_tags_and_cues_that_were_set_while_the_editor_was_open_are_kept(visit, vault):
    entry = vault.add("Use pnpm", tags=["old"], cues=["old cue"])
    page = visit()
    press(page, "Edit")
    page.get_by_role("textbox", name="Tags").fill("mine")
    page.get_by_label("Cues:").fill("old cue\nmy cue")
    vault.update(entry.id, tags=["old", "theirs"], cues=["old cue", "their cue"])

    press(page, "Save")

    expect(message(page)).to_contain_text("Saved")
    saved = vault.get(entry.id)
    assert ({*saved.tags}, {*saved.cues}) == ({"mine", "theirs"}, {"old cue", "my cue", "their cue"})


def test_at_phone_width_a_message_does_not_cover_the_editor(visit, vault):
    add_all(vault, ["One", "Two"])
    page = visit(viewport={"width": 375, "height": 667})
    press(row(page, "One"), "Pin to the opener")
    expect(message(page)).to_be_in_viewport()

    press(row(page, "Two"), "Edit")

    expect(page.locator(".editor .toast")).to_be_visible()
    form = page.locator(".editor form").bounding_box()
    assert message(page).bounding_box()["y"] >= form["y"] + form["height"]
    memory_text(page).fill("Three")
    press(page, "Save")
    expect(page.locator("body > .toasts")).to_contain_text("Saved")


def test_the_list_holds_still_while_importance_changes_its_order(visit, vault):
    entries = add_all(vault, (f"Shelf {n}." for n in range(50)))
    page = visit("memories?order=importance")
    second = page.locator(".entry").nth(1)
    order = page.locator(".entry .prose").all_inner_texts
    expect(second).to_be_visible()
    before = order()
    arrow = second.get_by_role("button", name="Less important").bounding_box()

    for importance in "432":
        page.mouse.click(arrow["x"] + 10, arrow["y"] + 10)
        expect(second.locator(".importance")).to_have_text(importance)

    assert order()[:40] == before
    assert sorted(vault.get(entry.id).importance for entry in entries)[:2] == [2, 5]


def test_all_of_290_matches_and_51_tags_can_be_reached(visit, vault):
    with vault.change() as draft:
        for n in range(290):
            draft.add(f"Shelf {n} holds a teapot", tags=(f"tag{n % 51}",))
    page = visit("memories?q=teapot")

    expect(page.get_by_text("290 results")).to_be_visible()
    eventually(lambda: page.keyboard.press("End") or page.locator(".entry").count() == 290, 60)
    press(page, "All 51 tags")
    expect(page.locator(".facet.by-tag")).to_have_count(51)


@pytest.mark.parametrize(
    ("fields", "said", "is_in_opener"),
    [
        ({}, "Every session starts with it. It is now yours", True),
        ({"file": "projects/shop"}, "Sessions in shop start with it", False),
        ({"file": "ARCHIVE"}, "while it is archived", False),
        ({"until": "2020-01-01"}, "its end date has passed", False),
        ({"text": "Owns a canoe" + ", a kiln" * 1000}, "longer than the whole opener", False),
    ],
)
def test_a_pin_says_what_comes_of_it(visit, vault, fields, said, is_in_opener):
    with vault.change(LEARNING) as draft:
        draft.add(**{"text": "Owns a canoe", **fields})
    page = visit("memories?archived=true")

    press(page, "Pin to the opener")

    expect(message(page)).to_contain_text(said)
    assert ("canoe" in vault.opener()) == is_in_opener
    page.get_by_role("button", name="Pin to the opener", pressed=True).click()
    expect(message(page)).to_contain_text("Unpinned. It stays yours")


def test_a_search_that_meaning_cannot_help_says_so_and_a_cue_mends_it(visit, open_vault, monkeypatch):
    monkeypatch.delenv("MEMVAULT_EMBEDDINGS")
    vault = open_vault()
    entry = vault.add("妈妈的生日是三月十二日")
    vault.warm()
    with Panel(vault) as panel:
        page = visit(url=f"{panel.url}#memories?q=submarine")
        expect(page.get_by_text("No results")).to_be_visible()
        expect(page.locator(".advice")).to_be_empty()

        page.get_by_role("searchbox").fill("母亲")
        expect(page.locator(".advice")).to_contain_text(re.compile("by its words alone.*as a cue"))
        vault.update(entry.id, cues=["母亲"])

        expect(page.get_by_text("1 result")).to_be_visible()
        expect(page.locator(".advice")).to_be_empty()


def test_cancelling_a_changed_draft_asks_first(visit, vault):
    vault.add("Bins go out Tuesday")
    page = visit()
    start_editing(page, "Bins", "Bins go out Friday")

    press(page, "Cancel")
    answer(page, "Keep editing")
    expect(memory_text(page)).to_have_value("Bins go out Friday")
    memory_text(page).press("Escape")
    answer(page, "Discard")

    expect(row(page, "Tuesday")).to_be_visible()
    page.reload()
    expect(row(page, "Tuesday")).to_be_visible()


def test_what_is_saved_under_a_filter_stays_in_sight(visit, vault):
    vault.add("Staging listens on 3080", tags=["ops"])
    page = visit("memories?tag=ops&q=staging")

    press(page, "Edit")
    page.get_by_role("textbox", name="Tags").fill("工作、旅行")
    press(page, "Save")
    expect(row(page, "Staging")).to_contain_text("Outside this filter")
    press(page, "New memory")
    memory_text(page).fill("Owns a canoe")
    press(page, "Save")

    expect(page.locator(".entry .prose")).to_have_text(["Owns a canoe", "Staging listens on 3080"])
    assert [entry.tags for entry in vault.entries()] == [("工作", "旅行"), ("ops",)]


def test_a_slow_search_shows_that_it_is_at_work(visit, vault, monkeypatch):
    vault.add("Owns a canoe")
    is_ready, search = threading.Event(), vault.retriever.search
    monkeypatch.setattr(vault.retriever, "search", lambda *a, **k: is_ready.wait(60) and search(*a, **k))
    page = visit()

    page.get_by_role("searchbox").fill("canoe")

    expect(page.get_by_text("Searching…")).to_be_visible()
    is_ready.set()
    expect(page.get_by_text("1 result")).to_be_visible()
    expect(page.get_by_text("Searching…")).to_be_hidden()


def test_after_a_restart_tabs_come_back_with_their_drafts_and_an_old_link_does_no_harm(visit, vault):
    with Panel(vault, resume=True) as first:
        page = visit(url=f"{first.url}#memories")
        press(page, "New memory")
        memory_text(page).fill("Owns a canoe")
        press(page, "中文")
        expect(page.get_by_role("textbox", name="记忆内容")).to_have_value("Owns a canoe")
    expect(page.get_by_role("alert").first).to_contain_text("没有响应")
    vault.add("Added meanwhile")

    with Panel(vault, resume=True):
        expect(row(page, "Added meanwhile")).to_be_visible()
        press(page, "保存")
        expect(row(page, "Owns a canoe")).to_be_visible()

        page.goto(f"{first.url}#memories")
        expect(row(page, "Owns a canoe")).to_be_visible()
        page.reload()
        expect(row(page, "Owns a canoe")).to_be_visible()
        expect(visit(url=first.url).get_by_role("alert")).to_contain_text("not signed in")


def test_the_librarys_errors_and_problems_are_in_chinese_in_the_chinese_panel(visit, vault, folder):
    page = visit(locale="zh-CN")
    press(page, "新建记忆")
    typed = page.get_by_role("textbox", name="记忆内容")

    for text, said in [
        (" ", "记忆是空的"),
        ("a\n§\nb", "分成两条"),
        ("x" * 12_001, "有 12,001 个字符，上限是 12,000"),
    ]:
        typed.fill(text)
        press(page, "保存")
        expect(page.locator(".editor .notice")).to_contain_text(said)
    (folder / "skills.json").write_text('{"skills": [{"name": "learned-x", "description": "X"}]}')
    expect(page.locator("main > .notices .notice")).to_contain_text("第 1 个技能缺少步骤")
