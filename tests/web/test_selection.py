"""Choosing several memories and changing them at once, in real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.web.using import LEARNING, add_all, answer, bar, in_browser, message, press, row, texts

pytestmark = in_browser


def test_300_junk_entries_are_deleted_as_one_change_with_one_undo(visit, vault, folder):
    vault.add("Owns a canoe")
    add_all(vault, (f"Junk {n}" for n in range(300)), tags=("junk",))
    before = (folder / "MEMORY.md").read_bytes()
    page = visit()

    press(page.get_by_role("group", name="Tags"), "#junk")
    expect(page.get_by_text("300 memories")).to_be_visible()
    page.get_by_label("Select all").click()
    expect(page.get_by_text("300 selected")).to_be_visible()
    press(bar(page), "Delete")

    expect(message(page)).to_contain_text("300 deleted")
    assert (texts(vault), vault.log(1)[0].size) == (["Owns a canoe"], 300)
    press(page, "Undo")
    expect(page.get_by_text("300 memories")).to_be_visible()
    assert (folder / "MEMORY.md").read_bytes() == before


def test_some_entries_are_tagged_moved_and_archived_together(visit, vault):
    add_all(vault, ["One", "Two", "Three", "Four"])
    page = visit("memories?order=file")

    def act_on(first, last, action):
        row(page, first).get_by_label("Select").check()
        row(page, last).get_by_label("Select").click(modifiers=["Shift"])
        press(bar(page), action)

    act_on("One", "Three", "Tag")
    page.get_by_label("Add tags").fill("工作、旅行")
    answer(page, "Save")
    expect(row(page, "Three")).to_contain_text("#旅行")
    act_on("One", "Two", "Move")
    page.get_by_role("dialog").get_by_label("File").select_option("Profile")
    answer(page, "Move")
    expect(row(page, "Two")).to_contain_text("Profile")
    act_on("Three", "Four", "Archive")

    expect(page.locator(".entry")).to_have_count(2)
    tags = ("工作", "旅行")
    found = [(entry.file, entry.tags) for entry in vault.entries(archived=True)]
    assert found == [("USER", tags), ("USER", tags), ("ARCHIVE", tags), ("ARCHIVE", ())]
    assert [change.size for change in vault.log(3)] == [2, 2, 3]


@pytest.mark.parametrize(
    ("query", "selected"),
    [
        ("peanut test", ["Peanut test 1", "A **peanut** test", "Test the peanut"]),
        ('"peanut test"', ["Peanut test 1", "A **peanut** test"]),
        ("“PEANUT  test” 1", ["Peanut test 1"]),
        ("花生 测试", ["花生酱测试"]),
        ("pea", []),
        ('""', []),
    ],
)
def test_a_selection_holds_only_full_matches(client, vault, query, selected):
    add_all(
        vault,
        ["Peanut test 1", "A **peanut** test", "Test the peanut", "Peanut contest", "花生酱测试", "花生过敏"],
    )

    ids = client.get("/api/selection", params={"q": query}).json()

    assert {vault.get(entry_id).text for entry_id in ids} == set(selected)


def test_select_all_spares_an_unseen_entry_that_shares_a_word_and_says_what_is_pinned(visit, vault):
    with vault.change(LEARNING) as draft:
        for n in range(60):
            draft.add(f"Peanut test {n}")
    vault.add("The peanut test is on Friday", pinned=True)
    vault.add("Is allergic to peanut oil", pinned=True)
    page = visit("memories?q=peanut test")
    expect(page.get_by_text("62 results")).to_be_visible()

    page.get_by_label("Select all").click()
    expect(bar(page)).to_contain_text("61 selected1 pinned · 1 of your own")
    press(bar(page), "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("1 pinned · 1 of your own")
    answer(page, "Cancel")
    press(bar(page), "Erase")
    expect(page.get_by_role("dialog")).to_contain_text("1 pinned · 1 of your own")
    answer(page, "Erase")

    expect(page.locator(".entries > li")).to_contain_text(["Partial matches", "allergic"])
    assert texts(vault) == ["Is allergic to peanut oil"]
    page.get_by_label("Select all").click()
    expect(message(page)).to_contain_text("None of these holds every word")


def test_ticks_outlast_a_search_and_deleting_those_out_of_sight_asks_first(visit, vault):
    add_all(vault, [*(f"Shelf {n}" for n in range(25)), "Owns a canoe"])
    page = visit("memories?order=file")
    row(page, "Shelf 0").get_by_label("Select").check()
    row(page, "Shelf 24").get_by_label("Select").click(modifiers=["Shift"])

    page.get_by_role("searchbox").fill("canoe")
    expect(bar(page)).to_contain_text("25 not in this list")
    press(bar(page), "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("25 not in this list")
    answer(page, "Cancel")
    page.get_by_role("searchbox").fill("")

    expect(page.locator(".entry :checked")).to_have_count(25)


def test_a_selection_in_the_archive_is_restored_each_to_its_own_file(visit, vault):
    files = ["USER", "MEMORY", "projects/shop"]
    vault.update_many([vault.add(f"Note for {file}", file=file).id for file in files], file="ARCHIVE")
    page = visit("memories?file=ARCHIVE")
    page.get_by_label("Select all").click()
    press(bar(page), "Move")
    answer(page, "Move")  # which goes nowhere until a file is chosen
    answer(page, "Cancel")

    press(bar(page), "Restore")

    expect(message(page)).to_contain_text("3 restored")
    assert [entry.file for entry in vault.entries()] == files


@pytest.mark.parametrize(("action", "keys"), [("Archive", []), ("Clear", []), ("Erase", ["Tab", "Enter"])])
def test_after_a_bulk_action_by_keyboard_the_focus_is_at_the_head_of_the_list(visit, vault, action, keys):
    add_all(vault, ["One", "Two"])
    page = visit()
    page.get_by_label("Select all").press("Space")

    bar(page).get_by_role("button", name=action).press("Enter")
    for key in keys:
        expect(page.get_by_role("dialog")).to_be_visible()
        page.keyboard.press(key)

    expect(bar(page).get_by_role("status")).to_contain_text(
        "2 memories" if action == "Clear" else "0 memories"
    )
    expect(bar(page).get_by_role("status")).to_be_focused()
