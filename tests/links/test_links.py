"""Linked Markdown is recalled where it lies, for the right project, and never written."""

import json
import os
import shutil

import pytest

from tests.projects.repositories import repository, worktree
from tests.support.files import all_bytes, save
from tests.support.programs import memvault
from vault.errors import InvalidInput, NotFound
from vault.links import listing, note
from vault.settings import load_settings

RULES = "# Shop\n\n## Tooling\n- The package manager is pnpm\n- Tests need Docker\n"
QUESTION = "which package manager do we use?"


@pytest.fixture
def shop(home):
    return repository(home / "shop", "git@github.com:acme/shop.git", {"CLAUDE.md": RULES})


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


def visible(vault, **situation):
    scope = vault.scope(vault.situation(**situation))
    return [entry.text for entry in vault.links.entries() if scope(entry)]


def test_a_recall_gives_only_what_the_file_says_now_with_its_name_and_heading(vault, shop):
    vault.links.add(shop / "CLAUDE.md")
    first, kept = vault.recall(QUESTION, workspace=shop), vault.links.entries()[1]

    write(shop / "CLAUDE.md", RULES.replace("pnpm", "yarn"))
    second = vault.recall(QUESTION, workspace=shop)

    assert [hit.entry.text for hit in (*first, *second)] == [
        f"The package manager is {n}" for n in ("pnpm", "yarn")
    ]
    assert all(part in second.text for part in ("CLAUDE.md", "Shop > Tooling"))
    assert vault.get(kept.id).text == "Tests need Docker"


def test_a_file_in_a_repository_is_that_projects(vault, shop, home):
    write(home / "loose.md", "For all")
    write(repository(home / "blog") / "README.md", "Uses Hugo")

    vault.links.add(home)

    assert visible(vault, workspace=worktree(shop, home / ".fix"))[1:] == [
        "The package manager is pnpm",
        "Tests need Docker",
    ]
    assert visible(vault, workspace=home / "blog") == ["For all", "Uses Hugo"]
    assert visible(vault, workspace=home) == ["For all"]
    assert visible(vault, workspace=shop, person="telegram-101") == []


def test_of_a_file_that_is_linked_in_two_worktrees_the_nearer_copy_counts(vault, shop, home):
    write(worktree(shop, home / "fix") / "CLAUDE.md", "Moving to yarn")

    vault.links.add(home)

    assert visible(vault, workspace=home / "fix") == ["Moving to yarn"]
    assert visible(vault, workspace=shop) == ["The package manager is pnpm", "Tests need Docker"]


def test_a_link_may_be_for_another_project_or_for_all(vault, shop, home):
    vault.links.add(write(home / "wiki.md", "Ships on Fridays"), workspace=shop)
    assert (visible(vault, workspace=shop), visible(vault, workspace=home)) == (["Ships on Fridays"], [])

    vault.links.add(shop, everywhere=True)

    assert len(visible(vault, workspace=home)) == 2
    assert "Ships on Fridays" in visible(vault, workspace=worktree(shop, home / "fix"))


def test_an_obsidian_folder_that_git_backs_up_is_for_every_project(vault, shop, home):
    notes = repository(home / "Obsidian", files={".obsidian/app.json": "{}", "Shed.md": "Needs a roof"})

    vault.links.add(notes)

    assert visible(vault, workspace=shop) == ["Needs a roof"]


def test_what_the_host_loads_itself_is_left_out_also_in_a_worktree(vault, shop, home):
    write(shop / "docs" / "CLAUDE.md", "Docs are in English")
    (shop / "AGENTS.md").symlink_to("CLAUDE.md")
    vault.links.add(shop)
    fix, blog = worktree(shop, home / "fix"), repository(home / "blog", files={"CLAUDE.md": "x"})

    for where, loaded in ((shop, shop / "AGENTS.md"), (fix, "CLAUDE.md")):
        assert visible(vault, workspace=where, loaded_files=(str(loaded),)) == ["Docs are in English"]
    assert len(visible(vault, workspace=shop, loaded_files=(str(blog / "CLAUDE.md"),))) == 3


def test_nothing_writes_a_linked_file_and_the_vault_holds_no_link(vault, shop):
    before = all_bytes(shop)
    vault.links.add(shop)
    entry = vault.links.entries()[0]

    for change in (lambda: vault.update(entry.id, "x"), lambda: vault.forget(entry.id, purge=True)):
        with pytest.raises(InvalidInput, match=r"CLAUDE\.md"):
            change()
    vault.forget_all(purge=True)

    assert (all_bytes(shop), [link.path for link in load_settings().links]) == (before, ["~/shop"])
    assert vault.entries() == []


def test_a_running_host_follows_link_and_unlink(vault, shop, folder):
    vault.add("Owns a canoe")
    run = lambda *words: memvault(*words, "--dir", folder, cwd=shop).stdout  # noqa: E731
    run("import", "CLAUDE.md")

    said = run("link", "CLAUDE.md")
    assert all(part in said for part in ("2 blocks in 1 file, for ~/shop", "memvault undo 2"))
    run("undo")
    assert (len(visible(vault, workspace=shop)), json.loads(run("link", "--json"))[0]["cues"]) == (2, False)

    run("unlink", shop / "CLAUDE.md")
    assert (visible(vault, workspace=shop), vault.links.list()) == ([], [])
    assert not any((folder / ".memvault" / "cache" / "links").iterdir())
    with pytest.raises(NotFound, match="no link"):
        vault.links.remove(shop)


def test_linked_notes_do_not_crowd_the_users_own_out_of_the_opener(vault, folder, shop):
    save(folder / "MEMORY.md", *(f"Own note number {number} about a thing" for number in range(60)))
    alone = {entry.id for entry in vault.opening(vault.situation(workspace=shop)).entries}
    write(shop / "CLAUDE.md", "".join(f"- Never do thing number {number}\n" for number in range(400)))

    vault.links.add(shop)

    assert alone <= {entry.id for entry in vault.opening(vault.situation(workspace=shop)).entries}


def test_a_long_linked_file_does_not_crowd_a_short_one_out_of_the_opener(vault, home):
    team = ["用四个空格", "提交前跑测试", "The standup is at ten"]
    long = [f"Always check item number {number} of the list" for number in range(600)]
    for name, lines in (("team.md", team), ("long.md", long)):
        vault.links.add(write(home / name, "".join(f"- {line}\n" for line in lines)), everywhere=True)

    text = vault.opener()

    assert ([line for line in team if line not in text], "Always check" in text) == ([], True)


def test_cues_are_kept_on_this_machine_and_only_where_the_user_agreed(open_vault, shop, home):
    vault = open_vault()
    vault.links.add(write(home / "diary.md", "Dear diary"))
    vault.links.add(shop, cues=True)
    pnpm, docker = vault.links.describable()

    vault.links.describe({pnpm.id: {"cues": ("add a dependency",), "described": "x"}})

    assert [entry.cues for entry in open_vault().links.describable()] == [("add a dependency",), ()]
    assert docker.text == "Tests need Docker"
    vault.links.remove(shop)
    assert not any(b"add a dependency" in data for data in all_bytes(vault.folder).values())


def test_a_secret_is_neither_recalled_nor_cached(vault, shop):
    vault.add("Owns a canoe")
    write(
        shop / "CLAUDE.md", "---\ntitle: db password: hunter2!x\n---\n- The staging db password: hunter2!x\n"
    )
    vault.links.add(shop)

    recalled = vault.recall("what is the staging db password?", workspace=shop).text

    assert ("staging" in recalled, "hunter2" in recalled) == (True, False)
    assert not any(b"hunter2" in data for data in all_bytes(vault.folder).values())


def test_no_symlink_in_a_repository_leads_outside(vault, shop, home):
    diary = write(home / "private" / "diary.md", "Dear diary")
    (shop / "leak.md").symlink_to(diary)
    (shop / "more").symlink_to(diary.parent)
    (home / "my notes").symlink_to(diary.parent)

    for inside in ("leak.md", "more", "more/diary.md"):
        with pytest.raises(InvalidInput, match="leads out of its repository"):
            vault.links.add(shop / inside)
    assert vault.links.add(shop).files == vault.links.add(shop / "CLAUDE.md").files == 1
    (shop / "CLAUDE.md").unlink()
    (shop / "CLAUDE.md").symlink_to(diary)  # as a pull could

    assert (visible(vault, workspace=shop), "leads out" in vault.links.problems()[0]) == ([], True)
    assert vault.links.add(home / "my notes").entries == 1


def test_a_vault_inside_a_linked_folder_is_not_read_twice(vault, folder):
    save(folder / "MEMORY.md", "Owns a canoe")
    save(folder / "people" / "telegram-101.md", "Is vegan")
    write(folder / "Recipes.md", "Rye loaf")

    vault.links.add(folder)

    assert visible(vault) == ["Rye loaf"]
    with pytest.raises(InvalidInput, match="part of the vault"):
        vault.links.add(folder / "people")


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("missing.md", None, "no file or folder"),
        ("a.txt", b"x", "not a Markdown file"),
        ("gbk.md", "喜欢绿茶".encode("gbk"), "not valid UTF-8"),
        ("huge.md", b"x " * listing.MAX_FILE_BYTES, "limit of 1 MiB"),
        (".", None, "no Markdown"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_linked_is_refused_with_the_cause(vault, home, name, data, cause):
    if data:
        (home / name).write_bytes(data)

    with pytest.raises(InvalidInput, match=cause):
        vault.links.add(home / name)
    assert load_settings().links == ()


def test_a_folder_past_the_limit_is_refused_and_one_that_grows_past_it_is_named(vault, home, monkeypatch):
    monkeypatch.setattr(listing, "MAX_FILES", 2)
    notes = write(home / "notes" / "a.md", "One").parent
    vault.links.add(notes)
    for name in "bc":
        write(notes / f"{name}.md", "More")

    assert "2 Markdown files" in vault.links.list()[0].problems[0]
    with pytest.raises(InvalidInput, match="passes the limit"):
        vault.links.add(notes)


def test_a_link_that_has_gone_is_named_by_doctor_and_comes_back(vault, home, folder):
    notes = write(home / "notes" / "a.md", "Owns a canoe").parent
    vault.links.add(notes)

    away = notes.rename(home / "away")
    assert visible(vault) == []
    assert "memvault unlink ~/notes" in memvault("doctor", "--dir", folder, check=False).stdout

    away.rename(notes)
    assert visible(vault) == ["Owns a canoe"]


def test_a_large_folder_is_not_listed_for_each_answer_yet_every_edit_is_seen_at_once(
    vault, home, monkeypatch
):
    notes = home / "notes"
    for number in range(250):
        write(notes / f"d{number % 5}" / f"{number}.md", f"Note {number}")
    vault.links.add(notes)
    vault.links.refresh()
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: listed.append(path) or scandir(path))

    write(notes / "d0" / "picture.png", "")
    assert (len(visible(vault)), listed) == (250, []) or os.uname().sysname != "Linux"
    for number in range(20):
        write(notes / "d1" / "1.md", f"Edit {number % 10}")
        assert f"Edit {number % 10}" in visible(vault)
    write(notes / "new" / "deep" / "a.md", "Fresh")
    assert "Fresh" in visible(vault)
    write(notes / "new" / "deep" / "a.tmp", "Saved by renaming").replace(notes / "new" / "deep" / "a.md")
    assert "Saved by renaming" in visible(vault)
    shutil.rmtree(notes / "d2")
    assert len(visible(vault)) == 201
    home.joinpath("notes").rename(home / "old")
    write(notes / "a.md", "Replaced")
    assert visible(vault) == ["Replaced"]


def test_the_next_process_reads_only_the_files_that_changed(open_vault, home, monkeypatch):
    monkeypatch.setattr(listing.Stamp, "is_settled", True)
    first = open_vault()
    first.add("Owns a canoe")
    first.links.add(write(home / "notes" / "a.md", "One").parent)
    write(home / "notes" / "b.md", "Two")
    read, read_note = [], note.read_note
    monkeypatch.setattr(note, "read_note", lambda file, *rest: read.append(file) or read_note(file, *rest))

    assert (visible(open_vault()), read) == (["One", "Two"], ["linked:~/notes/b.md"])
