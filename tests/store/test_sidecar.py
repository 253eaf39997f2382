"""The sidecar and the history can each be lost, broken or replaced."""

import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.files import all_bytes, git, retype, save, texts
from vault import UnreadableFile, WriteFailed
from vault.entries.location import SKILLS

DAMAGE = {
    "truncated": lambda data: data[: len(data) // 2],
    "wrong types": lambda data: data.replace(b'"importance":8', b'"importance":"high"'),
    "not an object": lambda _: b"[1, 2]",
}


@pytest.fixture
def entries(vault):
    vault.add("Is vegetarian", file="USER", importance=8, tags=["food"], pinned=True)
    vault.add("Staging is on 3080", key="port", title="Staging")
    return vault.entries()


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_broken_sidecar_is_rebuilt_and_kept_aside(damage, folder, entries, open_vault):
    sidecar = folder / "memories.index.json"
    whole = sidecar.read_bytes()
    sidecar.write_bytes(damage(whole))

    reopened = open_vault()

    assert reopened.entries() == entries
    assert "was damaged" in reopened.problems()[0]
    assert sidecar.read_bytes() == whole
    assert list(all_bytes(folder / ".memvault" / "aside").values()) == [damage(whole)]


@pytest.mark.parametrize(
    ("old", "new"),
    [("{", "// mine\n{"), ("]\n}", "],\n}"), (": 8", ': "8"'), (": 8", ": 8.0"), ('"library"', "null")],
)
def test_a_clones_reformatted_or_damaged_sidecar_still_gives_its_metadata(
    old, new, folder, vault, entries, open_vault
):
    vault.close()
    shutil.rmtree(folder / ".memvault")
    sidecar = folder / "memories.index.json"
    sidecar.write_text(
        json.dumps(json.loads(sidecar.read_bytes()), indent=2, sort_keys=False).replace(old, new, 1)
    )

    assert [(e.importance, e.tags, e.key) for e in open_vault().entries()] == [
        (8, ("food",), ""),
        (5, (), "port"),
    ]


def test_a_deleted_sidecar_is_rebuilt(folder, vault, entries):
    (folder / "memories.index.json").unlink()

    assert vault.entries() == entries
    assert len(json.loads((folder / "memories.index.json").read_bytes())["entries"]) == 2


@pytest.mark.posix("to delete an open file")
def test_the_sidecar_restores_metadata_when_the_history_is_deleted_under_us(folder, vault, entries):
    shutil.rmtree(folder / ".memvault")

    assert vault.entries() == entries
    vault.add("still works")


def test_a_corrupt_history_is_kept_aside(folder, vault, entries, open_vault):
    vault.close()
    (folder / ".memvault" / "history.db").write_bytes(b"not a database" * 500)

    assert open_vault().entries() == entries
    assert len(all_bytes(folder / ".memvault" / "aside")) == 1


def test_a_history_that_is_damaged_further_in_costs_no_answer(folder, vault, entries, open_vault):
    vault.close()
    path = folder / ".memvault" / "history.db"
    with closing(sqlite3.connect(path)) as database:
        [(page,)] = database.execute("SELECT rootpage FROM sqlite_master WHERE name = 'edits'")
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    vault = open_vault()

    retype(folder / "MEMORY.md", "3080", "3081")

    assert [(e.id, e.key) for e in vault.entries()] == [(e.id, e.key) for e in entries]
    assert vault.add("still works").text == texts(vault)[-1]
    assert len(all_bytes(folder / ".memvault" / "aside")) == 1


@pytest.mark.parametrize(
    "ending", ["vault.close()", "", "import time; time.sleep(2); os._exit(0)", "os._exit(0)"]
)
def test_a_large_vaults_sidecar_catches_up_however_the_writer_ends(ending, folder, open_vault):
    save(folder / "MEMORY.md", *(f"note {n}" for n in range(2100)))
    script = (
        f"import os, sys, vault; vault = vault.Vault(sys.argv[1]); vault.add('last', importance=9); {ending}"
    )

    subprocess.run([sys.executable, "-c", script, folder], check=True)
    if ending == "os._exit(0)":
        open_vault().close()

    assert json.loads((folder / "memories.index.json").read_bytes())["entries"][-1]["importance"] == 9


def test_the_markdown_alone_has_every_entry(folder, vault, entries, open_vault):
    vault.close()
    shutil.rmtree(folder / ".memvault")
    (folder / "memories.index.json").unlink()

    assert [(e.id, e.text) for e in open_vault().entries()] == [(e.id, e.text) for e in entries]


def test_a_newer_sidecar_is_read_around_and_nothing_is_written(folder, open_vault):
    save(folder / "MEMORY.md", "a note")
    (folder / "memories.index.json").write_text('{"version": 4, "entries": {"new": "shape"}}')
    before = all_bytes(folder)
    vault = open_vault()

    with pytest.raises(WriteFailed, match="newer format"):
        vault.add("more")

    assert [hit.entry.text for hit in vault.recall("a note")] == ["a note"]
    vault.close()
    assert all_bytes(folder) == before


def test_a_sidecar_that_turns_newer_stops_writes_but_not_hand_edits(folder, vault, entries):
    retype(folder / "memories.index.json", '"version": 3', '"version": 4')
    sidecar = (folder / "memories.index.json").read_bytes()
    retype(folder / "MEMORY.md", "3080", "3081")

    with pytest.raises(WriteFailed, match="newer format"):
        vault.forget(entries[0].id)

    assert texts(vault) == ["Is vegetarian", "Staging is on 3081"]
    assert (folder / "memories.index.json").read_bytes() == sidecar


def test_a_newer_history_is_left_alone(folder, vault, entries, open_vault):
    vault.close()
    with closing(sqlite3.connect(folder / ".memvault" / "history.db")) as database:
        database.execute("PRAGMA user_version = 99")
    vault = open_vault()

    with pytest.raises(WriteFailed, match="newer memvault"):
        vault.add("more")

    assert vault.entries() == entries


def test_a_git_conflict_loses_neither_sides_metadata(folder, tmp_path, vault, entries, open_vault):
    for command in (["init"], ["add", "."], ["commit", "-m", "first"], ["clone", folder, tmp_path / "clone"]):
        git(folder, *command)
    clone = open_vault(tmp_path / "clone")
    for side, text in ((vault, "Their note about kayaks"), (clone, "Our reminder of birthdays")):
        side.add(text, importance=9)
        git(side.folder, "commit", "-am", "more")
    git(clone.folder, "pull", "--no-rebase", check=False)
    assert b"<<<<<<<" in (clone.folder / "MEMORY.md").read_bytes()
    assert [entry.importance for entry in clone.entries()[-2:]] == [9, 9]

    save(clone.folder / "MEMORY.md", entries[1].text, "Our reminder of birthdays", "Their note about kayaks")

    assert [entry.importance for entry in clone.entries()[-2:]] == [9, 9]


def test_git_brings_metadata_along_and_a_checkout_can_be_undone(folder, tmp_path, vault, entries, open_vault):
    git(folder, "init")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "first")
    git(tmp_path, "clone", folder, "clone")
    clone = open_vault(tmp_path / "clone")
    assert clone.entries() == entries

    vault.update(entries[0].id, importance=3, file="MEMORY")
    vault.update(entries[1].id, "Staging is on 3081")
    vault.add("A later note", importance=9)
    later = vault.entries()
    git(folder, "commit", "-am", "second")
    git(tmp_path / "clone", "pull")
    assert clone.entries() == later

    git(folder, "checkout", "HEAD~1")
    assert vault.entries() == entries
    assert git(folder, "status", "--porcelain") == ""
    vault.undo()
    assert vault.entries() == later


def test_imemorys_sidecar_is_read_but_not_written(folder, open_vault):
    emoji = "x" * 59 + "🎉 party"
    save(folder / "MEMORY.md", emoji, "By hand")
    record = {
        "key": "x" * 59 + "\ud83c",
        "importance": 9,
        "hits": 4,
        "created": 1_700_000_000_000,
        "lastHit": 0,
    }
    (folder / "memories.index.json").write_text(json.dumps({"MEMORY": [record], "USER": []}))
    before = (folder / "memories.index.json").read_bytes()
    vault = open_vault()

    vault.add("Another")

    plugins, persons, _ = open_vault().entries()
    assert (plugins.owner, plugins.importance, plugins.hits, plugins.created) == ("auto", 9, 4, 1_700_000_000)
    assert persons.owner == "human"
    assert (folder / "memories.index.json").read_bytes() == before


def test_a_typo_in_the_skills_file_is_located_and_left(folder, vault):
    typo = '{"skills": [\n  {"name": "learned-a",}\n]}'
    (folder / "skills.json").write_text(typo)

    with (
        pytest.raises(UnreadableFile, match=r"skills\.json.*line 2, column 2\d"),
        vault.store.change(vault.author) as draft,
    ):
        draft.add('{"name": "learned-b"}', SKILLS)
    vault.add("Memories still work")

    assert (folder / "skills.json").read_text() == typo
