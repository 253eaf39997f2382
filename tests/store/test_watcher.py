"""The watcher records each save once, however the editor makes it."""

import shutil
import subprocess
import time

import pytest

from tests.support.files import ids, retype, save, texts
from tests.support.programs import eventually, on_path

ENTRIES = ("Staging is on port 3080", "Bins go out on Tuesday", "Prefers tabs")


@pytest.fixture
def notes(folder):
    save(folder / "MEMORY.md", *ENTRIES)
    return folder / "MEMORY.md"


@pytest.fixture
def seen(notes, vault):
    """The changes that a running watcher has reported."""
    changes = []
    with vault.watch(changes.extend):
        yield changes


def actions(changes):
    return [[edit.action for edit in change.edits] for change in changes]


@pytest.mark.parametrize("backupcopy", ["yes", "no"])
def test_a_real_vim_save_is_one_update(backupcopy, notes, vault, seen):
    before = ids(vault)
    setup = f"set encoding=utf-8 writebackup backupskip= backupcopy={backupcopy}"

    subprocess.run(
        [on_path("vim"), "-Nu", "NONE", "-i", "NONE", "-es", "--cmd", setup, "+%s/3080/3081/", "+wq", notes],
        check=True,
    )

    assert actions(eventually(lambda: seen)) == [["update"]]
    assert (ids(vault), texts(vault)[0]) == (before, "Staging is on port 3081")


def test_a_file_renamed_away_for_a_moment_is_no_deletion(notes, vault, seen):
    before = ids(vault)

    notes.rename(notes.with_name("MEMORY.md~"))
    time.sleep(0.1)
    save(notes, *ENTRIES[:2], "Prefers tabs, always")

    assert actions(eventually(lambda: seen)) == [["update"]]
    assert ids(vault) == before


def test_a_save_in_pieces_is_one_change(notes, seen):
    data = notes.read_bytes().replace(b"3080", b"3081")

    with notes.open("wb", buffering=0) as file:
        for piece in (data[:25], data[25:]):
            time.sleep(0.05)
            file.write(piece)

    assert actions(eventually(lambda: seen)) == [["update"]]


@pytest.mark.posix("sh")
def test_a_reader_waits_out_a_save_that_is_under_way(notes, vault):
    vault.entries()
    notes.write_bytes(b"")

    with subprocess.Popen(["sh", "-c", 'sleep 0.05; printf "%s" "$1" > "$0"', notes, "\n§\n".join(ENTRIES)]):
        assert texts(vault) == list(ENTRIES)

    assert len(vault.log()) == 1


def test_saves_are_never_answered_with_a_write_and_our_own_cause_no_loop(notes, folder, vault, seen):
    for port in range(3081, 3086):
        retype(notes, str(port - 1), str(port))
    saved = notes.stat()
    eventually(lambda: seen and seen[-1].edits[0].after.text.endswith("3085"))
    assert (notes.stat().st_ino, notes.stat().st_mtime_ns) == (saved.st_ino, saved.st_mtime_ns)

    vault.add("Ours")
    eventually(lambda: seen[-1].source == "library")
    reported, sidecar = len(seen), (folder / "memories.index.json").stat()
    vault.search("port", mode="keyword")
    time.sleep(0.7)

    assert len(seen) == reported
    assert (folder / "memories.index.json").stat().st_mtime_ns == sidecar.st_mtime_ns


@pytest.mark.posix("symbolic links")
def test_new_project_files_and_symlink_targets_are_watched(folder, tmp_path, seen):
    save(tmp_path / "elsewhere" / "me.md", "Is tall")
    (folder / "USER.md").symlink_to(tmp_path / "elsewhere" / "me.md")
    save(folder / "projects" / "shop.md", "Uses pnpm")
    eventually(lambda: sum(change.size for change in seen) == 2)

    retype(tmp_path / "elsewhere" / "me.md", "tall", "very tall")

    eventually(lambda: seen[-1].edits[0].after.text == "Is very tall")


@pytest.mark.parametrize("how", ["deleted", "swapped"])
@pytest.mark.posix("to delete an open file")
def test_the_watcher_follows_a_folder_that_is_replaced(how, folder, tmp_path, vault, seen):
    vault.add("One more, so that the old history is the longer")
    eventually(lambda: seen)
    if how == "deleted":
        shutil.rmtree(folder)
        assert vault.entries() == []
        assert not folder.exists()
    else:
        folder.rename(tmp_path / "old")
    save(folder / "MEMORY.md", "A different vault")
    assert texts(vault) == ["A different vault"]
    time.sleep(0.5)

    retype(folder / "MEMORY.md", "different", "very different")

    eventually(lambda: seen[-1].edits[0].entry.text == "A very different vault")
    vault.add("and it takes writes")
    assert len(texts(vault)) == 2
