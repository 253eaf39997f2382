"""A vault under plain git: alone, beside `sync`, and inside a repository of dotfiles."""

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


def test_recalls_and_adds_to_different_files_merge_cleanly_with_no_driver(dotfiles):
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


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_the_driver_keeps_both_adds_with_their_owners_and_details(dotfiles, how):
    one, two = dotfiles
    assert "line by line" in two.sync.findings()[0].detail
    assert "merges this vault entry by entry" in two.sync.run().notes[0]
    assert not two.sync.findings()
    theirs, ours = (
        learn(one, "CI runs on self-hosted runners", importance=3),
        two.add("Uses pnpm", tags=["js"]),
    )

    pull(one, two, how)

    assert (two.get(theirs.id), two.get(ours.id), len(texts(two))) == (theirs, ours, 4)
    assert not git(two.folder, "status", "--porcelain")
    assert not two.reviews()


def test_the_driver_keeps_every_wording_and_merges_details_outlines_and_skills(dotfiles):
    one, two = dotfiles
    two.sync.switch_on_merge_driver()
    diet, staging = one.entries()
    for vault, port in ((one, "4000"), (two, "5000")):
        vault.update(staging.id, f"Staging listens on port {port}")
        write(vault, f"---\nworkspace: ~/shop\n---\n## Ports\n\n- Uses {port}\n", "projects/shop.md")
        with vault.change() as draft:
            vault.skills.put(draft, {"name": f"port-{port}", "description": "How", "content": "Steps"})
    one.update(diet.id, "Is vegan")
    two.update(diet.id, importance=9)

    pull(one, two)

    assert sorted(texts(two, "MEMORY")) == ["Staging listens on port 4000", "Staging listens on port 5000"]
    assert (two.get(diet.id).text, two.get(diet.id).importance) == ("Is vegan", 9)
    assert (
        read(two, "projects/shop.md") == "---\nworkspace: ~/shop\n---\n## Ports\n\n- Uses 4000\n- Uses 5000\n"
    )
    assert len(two.skills.list()) == 2


def test_the_driver_leaves_two_projects_of_one_name_to_the_user(dotfiles):
    one, two = dotfiles
    two.sync.switch_on_merge_driver()
    for vault, owner in ((one, "work"), (two, "own")):
        write(vault, f"---\nrepository: example.com/{owner}/api\n---\nOf {owner}\n", "projects/api.md")

    pull(one, two, check=False)

    assert git(two.folder, "diff", "--name-only", "--diff-filter=U").endswith("projects/api.md")
    assert "Of work" in read(two, "projects/api.md")


def test_with_no_driver_both_sides_answer_and_no_marker_reaches_a_model(dotfiles):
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


def test_the_driver_serves_a_bare_repository_for_the_home_folder(home, open_vault):
    git(home, "init", "--bare", ".dotfiles")
    (vault := open_vault(home / ".memvault")).add("A note")

    vault.sync.switch_on_merge_driver(home / ".dotfiles")

    asked = git(
        home, "--git-dir=.dotfiles", "--work-tree=.", "check-attr", "merge", ".memvault/USER.md", "USER.md"
    )
    assert asked.split("\n") == [".memvault/USER.md: merge: memvault", "USER.md: merge: unspecified"]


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


def test_a_vault_that_git_encrypts_is_not_sent_in_the_clear(machine, remote):
    (vault := machine("laptop")).add("A note")
    git(vault.folder, "init")
    git(vault.folder, "config", "filter.crypt.clean", "cat")
    write(vault, "*.md filter=crypt\n", ".gitattributes")

    with pytest.raises(InvalidInput, match="filter 'crypt'"):
        vault.sync.start(str(remote))
