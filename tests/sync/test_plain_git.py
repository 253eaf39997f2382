"""A vault under plain git: alone, beside `sync`, and inside a repository of dotfiles."""

import shutil

import pytest

from tests.sync.helpers import (
    all_history,
    commit_all,
    edit,
    files_of,
    git,
    paths_in,
    read,
    sync_both,
    texts,
    write,
)
from tests.sync.last_release import LastRelease
from vault import Vault
from vault.entries.change import Author
from vault.errors import Conflict, InvalidInput

INSIDE = "my [conf]/it's memory"


@pytest.fixture
def dotfiles(tmp_path, remote, machine):
    """Two clones of one repository, each with a vault inside it that has two entries."""
    git(tmp_path, "clone", remote, "one")
    one = machine(f"one/{INSIDE}")
    one.add("Is vegetarian", file="USER")
    one.add("Staging listens on port 3080")
    (tmp_path / "one" / ".bashrc").write_text("alias l=ls\n")
    commit_all(tmp_path / "one")
    git(tmp_path / "one", "push")
    git(tmp_path, "clone", remote, "two")
    return one, machine(f"two/{INSIDE}")


def pull(one, two, *options, check=True):
    """Commit on both sides, and pull the first's work into the second."""
    commit_all(one.folder)
    git(one.folder, "push")
    commit_all(two.folder)
    git(two.folder, "pull", *(options or ["--no-rebase"]), check=check)


def learn(vault, text, **fields):
    with vault.change(Author("learn", "auto")) as draft:
        return draft.add(text, **fields)


def test_recalls_and_adds_to_different_files_merge_cleanly(dotfiles):
    one, two = dotfiles
    for vault in dotfiles:
        assert vault.recall("which port does staging listen on?")
    one.add("Lives in Lisbon", file="USER")
    two.add("Deploys on Tuesdays")

    pull(one, two)

    assert len(texts(two)) == 4
    assert not git(two.folder, "status", "--porcelain")


def test_git_add_leaves_out_locks_and_private_files(dotfiles, remote):
    assert paths_in(remote) == [
        ".bashrc",
        *(f"{INSIDE}/{n}" for n in ("MEMORY.md", "USER.md", "memories.index.json")),
    ]


def test_the_merge_driver_that_the_last_release_set_is_taken_out(dotfiles, last_release, clock):
    _, two = dotfiles
    two.close()
    shutil.rmtree(two.folder / ".memvault")
    (two.folder / "memories.index.json").unlink()
    old = LastRelease(last_release, two.folder, clock)
    assert old.call("sync.switch_on_merge_driver").notes
    old.close()

    with Vault(two.folder) as upgraded:
        assert "merge driver that is gone" in upgraded.sync.findings()[0].detail
        with pytest.raises(InvalidInput, match="memvault sync URL"):
            upgraded.sync.run()

        assert (upgraded.sync.findings(), "memvault" in git(two.folder, "config", "--list")) == ([], False)


def test_a_purge_that_a_plain_pull_brings_cannot_be_undone(dotfiles):
    one, two = dotfiles
    one.forget(two.entries()[0].id, purge=True)
    commit_all(one.folder)
    git(one.folder, "push")
    git(two.folder, "pull")

    with pytest.raises(Conflict, match="purged on another machine"):
        two.undo()
    two.sync.run_if_due(starting=True)

    assert two.log(text="vegetarian") == []


def test_the_remote_of_the_dotfiles_is_not_taken_for_the_vaults(dotfiles, remote):
    with pytest.raises(InvalidInput, match="of its own"):
        dotfiles[0].sync.start(str(remote))


def test_a_plain_push_to_a_new_remote_sends_nothing_that_was_purged(laptop, tmp_path):
    entry = laptop.add("Earns 91k at Numbatcorp")
    laptop.sync.run()
    write(laptop, "Dear diary", "diary.txt")
    commit_all(laptop.folder)
    laptop.add("Stays")
    laptop.forget(entry.id, purge=True)
    git(tmp_path, "init", "--bare", "--initial-branch=trunk", "new.git")

    laptop.sync.start(str(tmp_path / "new.git"))
    git(laptop.folder, "push")

    assert "Numbatcorp" not in all_history(tmp_path / "new.git")
    assert paths_in(tmp_path / "new.git") == ["MEMORY.md", "diary.txt", "memories.index.json"]
    assert not git(laptop.folder, "status", "--porcelain")


def test_the_line_ends_of_an_autocrlf_clone_stay_in_it(laptop, remote, machine, tmp_path):
    laptop.add("One")
    laptop.add("Two")
    laptop.sync.run()
    git(tmp_path, "clone", "--config", "core.autocrlf=true", remote, "windows")
    windows = machine("windows")
    assert "\r\n" in read(windows)
    assert not windows.sync.run().files_went

    windows.add("Three")
    windows.sync.run()
    laptop.sync.run()

    assert read(laptop) == "One\n§\nTwo\n§\nThree\n"


def test_after_a_conflict_both_sides_answer_and_no_marker_reaches_a_model(dotfiles):
    one, two = dotfiles
    theirs, ours = (
        learn(one, "CI runs on self-hosted runners", importance=3),
        two.add("Uses pnpm", tags=["js"]),
    )
    pull(one, two, check=False)
    conflicted = files_of(two)
    assert b"<<<<<<<" in conflicted["MEMORY.md"]

    opener = two.opener()

    assert (theirs.text in opener, ours.text in opener, "<<<<<<<" in opener) == (True, True, False)
    assert (two.get(theirs.id).owner, two.get(theirs.id).importance, two.get(ours.id).tags) == (
        "auto",
        3,
        ("js",),
    )
    two.close()
    assert files_of(two) == conflicted


def test_a_conflict_copy_offers_what_only_it_holds(laptop, remote):
    laptop.add("In both")
    write(laptop, "In both\n§\nOnly in the copy\n", "MEMORY.sync-conflict-20270101-120000-ABCDEFG.md")

    laptop.sync.run()

    assert [edit.after.text for review in laptop.reviews() for edit in review.edits] == ["Only in the copy"]
    assert paths_in(remote) == ["MEMORY.md", "memories.index.json"]


def test_a_vault_inside_dotfiles_syncs_apart_from_them(dotfiles, tmp_path, remote):
    git(tmp_path, "init", "--bare", "memory.git")
    one, two = dotfiles
    (tmp_path / "one" / ".bashrc").write_text("not for anyone\n")
    git(tmp_path / "one", "add", ".bashrc")
    heads = [git(folder, "rev-parse", "HEAD") for folder in (remote, one.folder)]
    for vault in dotfiles:
        vault.add(f"From {vault.folder.parts[-3]}")
        vault.sync.start(str(tmp_path / "memory.git"))

    sync_both(one, two)

    assert len(texts(one)) == 4
    assert paths_in(tmp_path / "memory.git") == ["MEMORY.md", "USER.md", "memories.index.json"]
    assert [git(folder, "rev-parse", "HEAD") for folder in (remote, one.folder)] == heads
    assert git(one.folder, "diff", "--cached", "--name-only") == ".bashrc"
    assert not (one.folder / ".git").exists()


def test_a_clone_syncs_with_its_origin_and_stays_clean_for_plain_git(laptop, remote, machine, tmp_path):
    entry = laptop.add("Deploys on Monday", importance=8)
    laptop.sync.run()
    git(tmp_path, "clone", remote, "desktop")
    write(desktop := machine("desktop"), "About this repository\n", "README.md")
    edit(desktop, "Monday", "Tuesday")
    commit_all(desktop.folder)  # before memvault has seen the edit, so the sidecar lags
    git(desktop.folder, "push")
    laptop.add("Uses pnpm")

    laptop.sync.run()
    report = desktop.sync.run()

    assert report.came.added == 1
    assert (laptop.get(entry.id).text, laptop.get(entry.id).importance) == ("Deploys on Tuesday", 8)
    assert "README.md" in paths_in(remote)
    assert not (laptop.folder / "README.md").exists()
    for vault in (laptop, desktop):
        assert not git(vault.folder, "status", "--porcelain")
        assert git(vault.folder, "rev-parse", "HEAD") == git(remote, "rev-parse", "HEAD")


def test_a_plain_pull_and_a_sync_take_turns(laptop, desktop):
    entry = laptop.add("Deploys on Monday")
    sync_both(laptop, desktop)
    laptop.update(entry.id, "Deploys on Tuesday")
    laptop.sync.run()
    git(desktop.folder, "pull", "--ff-only")
    desktop.update(entry.id, "Deploys on Wednesday")

    sync_both(desktop, laptop)

    assert (texts(laptop), desktop.reviews()) == (["Deploys on Wednesday"], [])


def test_the_users_own_commits_are_kept_and_never_pushed(machine, remote):
    (vault := machine("laptop")).add("A note")
    write(vault, "Dear diary", "diary.txt")
    git(vault.folder, "init")
    commit_all(vault.folder)

    vault.sync.start(str(remote))
    vault.add("Another note")
    vault.sync.run()

    assert "Dear diary" not in all_history(remote)
    assert git(vault.folder, "show", "HEAD:diary.txt") == "Dear diary"
    assert not git(vault.folder, "status", "--porcelain")


def test_sync_waits_for_a_merge_that_is_under_way(laptop):
    (laptop.folder / ".git" / "MERGE_HEAD").touch()

    with pytest.raises(Conflict, match="finish or abort"):
        laptop.sync.run()
