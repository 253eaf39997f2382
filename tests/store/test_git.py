"""A vault in plain git or in a synced folder: what merges, what conflicts, and what stays at home."""

import json
import shutil

import pytest

from tests.support.files import all_bytes, files_holding, git, ids, retype, save, texts


def commit(vault):
    git(vault.folder, "add", "-A")
    git(vault.folder, "commit", "--allow-empty", "-m", "memory")


def tracked(vault):
    return {
        name: data for name, data in all_bytes(vault.folder).items() if not name.startswith((".git", ".memv"))
    }


@pytest.fixture
def clone_of(tmp_path, open_vault):
    def make(vault):
        git(vault.folder, "init")
        commit(vault)
        git(tmp_path, "clone", vault.folder, "clone")
        return open_vault(tmp_path / "clone")

    return make


def pull(clone, origin, *options):
    commit(origin)
    commit(clone)
    git(clone.folder, *options, "pull", "--no-rebase", "--no-edit", check=False)
    return git(clone.folder, "status", "--porcelain")


@pytest.mark.parametrize("files", [["USER"], ["MEMORY"], ["USER", "MEMORY", "ARCHIVE"]])
def test_use_and_adds_to_different_files_merge_cleanly(files, vault, clone_of):
    for file in files:
        vault.add(f"The kayak is red, says {file}", file=file)
    clone = clone_of(vault)
    for side, file in ((vault, "USER"), (clone, "MEMORY")):
        side.store.count_use(side.entries(), hits=1)
        side.add(f"New in {file}", file=file, importance=9)

    assert pull(clone, vault) == ""
    assert [entry.importance for entry in clone.entries() if "New" in entry.text] == [9, 9]
    assert (clone.problems(), git(clone.folder, "status", "--porcelain")) == ([], "")


def test_an_add_changes_one_line_of_the_sidecar_and_no_lock_is_committed(vault, clone_of):
    vault.add("first")
    clone_of(vault)
    vault.store.count_use(vault.entries(), hits=1)

    vault.add("second")

    assert git(vault.folder, "diff", "--numstat", "memories.index.json").split()[:2] == ["1", "0"]
    assert git(vault.folder, "ls-files").split() == ["MEMORY.md", "memories.index.json"]


def test_a_persons_own_ignore_file_is_added_to(folder, vault):
    (folder / ".gitignore").write_text("mine.txt")
    (folder / "mine.txt").touch()
    vault.add("first")
    git(folder, "init")

    commit(vault)

    assert git(folder, "ls-files").split() == [".gitignore", "MEMORY.md", "memories.index.json"]


@pytest.mark.parametrize("style", ["merge", "diff3"])
@pytest.mark.parametrize("start", ["Old note\n", "# Notes\n- Old note\n"])
def test_both_sides_of_a_conflict_answer_and_reading_rewrites_nothing(
    start, style, folder, vault, clone_of, open_vault
):
    (folder / "MEMORY.md").write_text(start)
    vault.entries()
    clone = clone_of(vault)
    theirs, ours = (
        vault.add("Kayaks are in the shed", importance=9),
        clone.add("Mum turns 70 in May", tags=["family"]),
    )
    assert "UU MEMORY.md" in pull(clone, vault, "-c", f"merge.conflictStyle={style}")
    conflicted = tracked(clone)

    for reader in (clone, open_vault(clone.folder)):
        assert reader.entries()[1:] == [ours, theirs]
    assert "<<<" not in clone.opener()
    assert tracked(clone) == conflicted

    assert open_vault(clone.folder).repair() == ["MEMORY.md", "memories.index.json"]
    assert (ids(clone)[1:], clone.problems()) == ([ours.id, theirs.id], [])
    assert [name for name, data in tracked(clone).items() if b"<<<" in data] == []


def test_two_rewordings_of_one_line_give_two_whole_entries(folder, vault):
    conflict = "Staging:\n<<<<<<< HEAD\nport 81\n=======\nport 82\n>>>>>>> abc123\nin Frankfurt"

    save(folder / "MEMORY.md", conflict, "Likes tea\n>>>>>>> forgotten")

    assert texts(vault) == ["Staging:\nport 81\nin Frankfurt", "Staging:\nport 82\nin Frankfurt", "Likes tea"]


def test_a_note_about_conflict_markers_stays_whole(folder, vault):
    example = "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> main"
    vault.add(f"A conflict looks like this:\n{example}")

    save(folder / "MEMORY.md", *texts(vault), f"Typed by hand:\n```\n{example}\n```")

    assert ([text.count(example) for text in texts(vault)], vault.problems()) == ([1, 1], [])


def test_a_purge_during_a_conflict_spares_the_others_metadata(folder, vault, clone_of):
    secret = vault.add("Sees Dr Zwolinski", file="USER")
    vault.add("Old note")
    clone = clone_of(vault)
    vault.add("Kayaks are in the shed", importance=9)
    clone.add("Mum turns 70 in May", importance=8)
    pull(clone, vault)
    git(clone.folder, "checkout", "--ours", "MEMORY.md")

    clone.forget(secret.id, purge=True)
    save(clone.folder / "MEMORY.md", "Old note", "Mum turns 70 in May", "Kayaks are in the shed")

    assert [entry.importance for entry in clone.entries()[1:]] == [8, 9]


def test_deletions_and_purges_travel_as_marks_without_their_text(vault, clone_of):
    vault.add("Keeps bees")
    deleted, purged = vault.add("Owns a canoe", file="USER"), vault.add("Sees Dr Zwolinski")
    clone = clone_of(vault)
    clone.forget(clone.add("Plays the oboe", file="ARCHIVE").id)
    vault.forget(deleted.id)
    vault.forget(purged.id, purge=True)

    assert pull(clone, vault) == ""

    assert (texts(clone), clone.reviews()) == (["Keeps bees"], [])
    assert clone.store.was_erased("sees dr Zwolinski.")
    assert not clone.store.mark_of("Owns a canoe").purged
    assert not clone.store.was_erased("Keeps bees")
    assert b"canoe" not in (clone.folder / "memories.index.json").read_bytes()


def test_unknown_fields_and_keys_are_kept(folder, vault):
    entry = vault.add("port 80")
    content = json.loads((folder / "memories.index.json").read_bytes())
    content["entries"][0]["mood"] = {"of": ["calm"]}
    (folder / "memories.index.json").write_text(json.dumps(content | {"theme": "dark"}))

    retype(folder / "MEMORY.md", "80", "81")
    vault.forget(entry.id)
    vault.undo()

    content = json.loads((folder / "memories.index.json").read_bytes())
    assert (content["theme"], content["entries"][0]["mood"]) == ("dark", {"of": ["calm"]})


def test_a_gateway_users_metadata_is_in_a_sidecar_of_their_own(folder, vault, tmp_path, open_vault):
    vault.add("The owner's")
    for text in ("Likes tea", "Had a cat", "Is tall"):
        vault.add(text, file="people/tg-101", tags=["petra"])
    _, _, cat, tall = ids(vault)
    vault.update(cat, file="ARCHIVE")
    vault.forget(tall)

    assert [name for name in files_holding(folder, "petra") if ".memvault" not in name] == [
        "people/tg-101.index.json"
    ]
    assert b"tg-101" not in (folder / "memories.index.json").read_bytes()
    for name, data in tracked(vault).items():
        (tmp_path / "copy" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "copy" / name).write_bytes(data)
    assert open_vault(tmp_path / "copy").entries(archived=True) == vault.entries(archived=True)


@pytest.mark.parametrize(
    "name",
    ["MEMORY.sync-conflict-20260101-120000-ABCDEFG.md", "MEMORY (Ana's conflicted copy 2026-01-01).md"],
)
def test_what_only_a_conflict_copy_holds_is_offered_once(name, folder, vault, open_vault):
    vault.add("Keeps bees")
    vault.forget(vault.add("Owns a canoe").id)
    vault.forget(vault.add("Sees Dr Zwolinski").id, purge=True)
    save(folder / name, "Keeps bees", "Owns a canoe", "Sees Dr Zwolinski", "Plays the oboe")
    copy = (folder / name).read_bytes()

    [review] = vault.reviews()
    assert open_vault().reviews() == [review]
    assert name in review.reason
    vault.accept(review.id)

    assert (texts(vault), open_vault().reviews()) == (["Keeps bees", "Plays the oboe"], [])
    assert (folder / name).read_bytes() == copy


def test_a_purge_reaches_conflict_copies_and_hermess_backups(folder, vault):
    entry = vault.add("Sees Dr Zwolinski")
    for name in ("MEMORY (conflicted copy).md", "MEMORY.md.bak.1767225600"):
        save(folder / name, "Sees Dr Zwolinski", "Plays the oboe")

    vault.forget(entry.id, purge=True)

    assert files_holding(folder, "Zwolinski") == []
    assert [edit.entry.text for review in vault.reviews() for edit in review.edits] == ["Plays the oboe"]


@pytest.mark.parametrize("name", ["MEMORY 2.md", "MEMORY (1).md"])
def test_a_numbered_copy_is_a_conflict_copy_too(name, folder, vault):
    vault.add("Likes tea")

    save(folder / name, "Likes tea", "Keeps bees")

    assert [edit.entry.text for review in vault.reviews() for edit in review.edits] == ["Keeps bees"]


def test_a_purge_reaches_editors_backups_and_copies_of_the_sidecar(folder, vault):
    kept, entry = (vault.add(text, file="projects/job") for text in ("Likes tea", "Earns 91k at Numbatcorp"))
    vault.update(entry.id, cues=["my Numbatcorp salary"])
    for ending in ("~", ".bak", ".orig"):
        shutil.copy(folder / "projects" / "job.md", folder / "projects" / f"job.md{ending}")
    for middle in (".sync-conflict-20270102-060000-ABCDEFG", " (Kim's conflicted copy 2027-01-02)"):
        shutil.copy(folder / "memories.index.json", folder / f"memories.index{middle}.json")

    vault.forget(entry.id, purge=True)

    assert files_holding(folder, "Numbatcorp") == []
    assert kept.text in (folder / "projects" / "job.md~").read_text()
