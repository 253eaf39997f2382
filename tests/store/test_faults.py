"""Crashes, races, full disks, stuck locks and jumping clocks lose nothing."""

import errno
import itertools
import os
import subprocess
import sys
import textwrap
import threading
from pathlib import Path

import pytest
from filelock import FileLock

from tests.support.files import all_bytes, bound_by_modes, retype, save, texts
from vault import Conflict, Settings, WriteFailed
from vault.store.disk import swap
from vault.store.reconcile import reader
from vault.store.write import commit


def in_child(folder, code):
    script = f"import os, sys\nfrom vault import *\nfolder = sys.argv[1]\n{textwrap.dedent(code)}"
    return subprocess.run([sys.executable, "-c", script, folder], capture_output=True, text=True, timeout=60)


KILL_AT_A_SYSTEM_CALL = """
    vault = Vault(folder)
    moving = vault.get("moving").id
    vault.add("warm up", file="ARCHIVE")
    calls = 0
    def profile(frame, event, function):
        global calls
        if event == "c_return" and function.__name__ in ("fsync", "replace", "unlink", "__exit__"):
            if function.__name__ != "__exit__" or "Connection" in function.__qualname__:
                calls += function.__name__ != "replace" or function.__module__ == os.name
                if calls == {}: os.kill(os.getpid(), 9)
    sys.setprofile(profile)
    with vault.store.change(vault.author) as draft:
        draft.update(moving, file="USER")
        draft.add("added", importance=9)
"""


def test_a_kill_at_any_step_leaves_a_write_undone_or_whole(tmp_path, open_vault):
    outcomes = []
    for step in itertools.count(1):
        folder = tmp_path / str(step)
        vault = open_vault(folder)
        vault.add("stays")
        moving = vault.add("moves", key="moving", importance=7)
        vault.add("profile", file="USER")

        child = in_child(folder, KILL_AT_A_SYSTEM_CALL.format(step))
        assert child.returncode in (0, -9, 9), child.stderr
        with (folder / "MEMORY.md").open("a", encoding="utf-8") as file:
            file.write("§\nby hand\n")
        vault.entries()
        vault = open_vault(folder)
        vault.add("afterwards", file="USER")

        found = {entry.text: (entry.file, entry.importance, entry.source) for entry in vault.entries()}
        outcomes.append("added" in found)
        assert len(found) == len(vault.entries()) == 5 + outcomes[-1]
        assert found.get("added") in (None, ("MEMORY", 9, "library"))
        assert found["moves"] == ("USER" if outcomes[-1] else "MEMORY", 7, "library")
        assert vault.get("moving").id == moving.id
        assert list(folder.glob(".*.tmp")) == []
        if child.returncode == 0:
            break
    assert outcomes == sorted(outcomes)
    assert outcomes.count(False) > 2 < outcomes.count(True)


def save_during(monkeypatch, module, step, action):
    """Have `action` happen once, just before a step of the next write."""
    real = getattr(module, step)

    def interrupted(*arguments):
        monkeypatch.setattr(module, step, real)
        action()
        return real(*arguments)

    monkeypatch.setattr(module, step, interrupted)


@pytest.mark.parametrize(("module", "step"), [(commit, "stage"), (swap, "_rename_with")])
@pytest.mark.parametrize("style", ["in place", "by rename"])
def test_a_save_in_the_last_instant_before_our_rename_stands(module, step, style, folder, vault, monkeypatch):
    vault.add("port 80")

    def editor():
        save(folder / ("MEMORY.md" if style == "in place" else "new"), "port 81")
        if style == "by rename":
            (folder / "new").replace(folder / "MEMORY.md")

    save_during(monkeypatch, module, step, editor)
    vault.add("ours")

    assert texts(vault) == ["port 81", "ours"]
    assert list(folder.glob(".*.tmp")) == []


@pytest.mark.posix("file modes")
def test_a_write_succeeds_wherever_an_editor_takes_the_file_away_for_a_moment(
    tmp_path, open_vault, monkeypatch
):
    for step in itertools.count(1):
        path = tmp_path / str(step) / "MEMORY.md"
        save(path, "first")
        path.chmod(0o640)
        vault, calls = open_vault(path.parent), itertools.count(1)
        putting_back = threading.Timer(0.02, path.with_name("away").replace, [path])

        def watching(real, step=step, path=path, calls=calls, putting_back=putting_back):
            def call(*arguments, **options):
                if (
                    path in map(Path, filter(lambda a: isinstance(a, Path | str), arguments))
                    and next(calls) == step
                ):
                    path.rename(path.with_name("away"))
                    putting_back.start()
                return real(*arguments, **options)

            return call

        with monkeypatch.context() as patch:
            patch.setattr(reader, "_QUIET_SECONDS", 60)
            patch.setattr(reader, "_LONGEST_WAIT_SECONDS", 60)
            for owner, name in ((os, "stat"), (os, "lstat"), (Path, "open"), (swap, "_rename_with")):
                patch.setattr(owner, name, watching(getattr(owner, name)))
            with vault.store.change(vault.author) as draft:
                draft.add("second")
        if not putting_back.ident:
            break
        putting_back.join()

        assert (texts(vault), path.stat().st_mode & 0o777) == (["first", "second"], 0o640)
        assert [change.source for change in vault.log()] == ["library", "adopt"]
    assert step > 5


def test_our_update_gives_way_to_a_save_of_the_same_entry(folder, vault, monkeypatch):
    entry = vault.add("port 80")
    save_during(monkeypatch, commit, "stage", lambda: save(folder / "MEMORY.md", "port 81"))

    with pytest.raises(Conflict, match="by hand"):
        vault.update(entry.id, "port 8080")

    assert texts(vault) == ["port 81"]


def test_a_move_is_finished_when_a_save_gets_between_its_two_files(folder, vault, monkeypatch):
    entry = vault.add("moves")
    save_during(monkeypatch, commit, "swap_in", lambda: save(folder / "MEMORY.md", "moves", "by hand"))

    vault.update(entry.id, file="USER")

    assert (texts(vault, "USER"), texts(vault, "MEMORY")) == (["moves"], ["by hand"])
    assert vault.get(entry.id).file == "USER"


def test_a_stale_save_in_the_middle_of_a_move_still_opens_a_review(folder, vault, monkeypatch):
    entry = vault.add("moves")
    vault.add("dropped")
    save_during(monkeypatch, commit, "swap_in", lambda: save(folder / "MEMORY.md", "typed by hand", "moves"))

    vault.update(entry.id, file="USER")
    vault.accept(vault.reviews()[0].id)

    assert (texts(vault, "USER"), texts(vault, "MEMORY")) == (["moves"], ["typed by hand", "dropped"])


@pytest.mark.parametrize("failures", [2, 99])
def test_a_busy_file_is_retried_as_on_windows(failures, folder, vault, monkeypatch):
    vault.add("first")
    real, attempts = Path.replace, itertools.count()

    def busy(source, target):
        if target.name == "MEMORY.md" and next(attempts) < failures:
            raise PermissionError(errno.EACCES, "Locking is denied")
        return real(source, target)

    monkeypatch.setattr(swap, "_rename_with", lambda *_: False)
    monkeypatch.setattr(Path, "replace", busy)

    if failures == 2:
        vault.add("second")
    else:
        with pytest.raises(WriteFailed, match="Locking is denied"):
            vault.add("second")
    assert texts(vault) == ["first", "second"][: 2 if failures == 2 else 1]
    assert list(folder.glob(".*.tmp")) == []


def test_a_save_while_a_busy_file_is_retried_stands(folder, vault, monkeypatch):
    vault.add("port 80")
    real = Path.replace

    def saving(*_):
        monkeypatch.setattr(Path, "replace", real)
        save(folder / "MEMORY.md", "port 81")
        raise PermissionError(errno.EACCES, "Locking is denied")

    monkeypatch.setattr(swap, "_rename_with", lambda *_: False)
    monkeypatch.setattr(Path, "replace", saving)
    vault.add("ours")

    assert texts(vault) == ["port 81", "ours"]


@pytest.mark.parametrize("room", [10, 5_000, 40_000])
@pytest.mark.posix("resource limits")
def test_a_full_disk_fails_clearly_and_hand_edits_still_show(room, folder, vault, open_vault):
    save(folder / "MEMORY.md", "first " + "x" * 2000)
    vault.entries()
    vault.close()
    retype(folder / "MEMORY.md", "first", "First")

    child = in_child(
        folder,
        f"""
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}))
        vault = Vault(folder)
        print(vault.entries()[0].text[:5])
        try:
            for n in range(10):
                print(vault.add(f"note {{n}} " + "y" * 9000).text[:6])
        except WriteFailed as error:
            print(error)
        """,
    )

    shown, *acknowledged, error = child.stdout.splitlines()
    assert (shown, child.returncode) == ("First", 0), child.stderr
    assert str(folder) in error
    assert [text[:6] for text in texts(open_vault())] == ["First ", *acknowledged]
    assert list(folder.glob(".*.tmp")) == []


@pytest.mark.parametrize("adopted", [True, False])
@pytest.mark.posix("file modes")
def test_a_read_only_folder_answers_and_refuses_writes(adopted, folder, open_vault):
    save(folder / "MEMORY.md", "port 80")
    if adopted:
        vault = open_vault()
        vault.update(vault.entries()[0].id, importance=8)
        vault.close()
    retype(folder / "MEMORY.md", "80", "81")
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o500 if path.is_dir() else 0o400)
    before = all_bytes(folder)

    with bound_by_modes():
        vault = open_vault()
        [hit] = vault.recall("which port, 81?")
        with pytest.raises(WriteFailed, match="Can't write to"):
            vault.add("more")
        vault.close()
    folder.chmod(0o700)

    assert (hit.entry.text, hit.entry.importance) == ("port 81", 8 if adopted else 5)
    assert all_bytes(folder) == before


def test_a_file_that_a_person_made_read_only_is_not_replaced(folder, vault):
    vault.add("first")
    (folder / "MEMORY.md").chmod(0o444)

    with pytest.raises(WriteFailed, match="read-only"):
        vault.add("second")

    assert texts(vault) == ["first"]


@pytest.mark.parametrize("lock", ["MEMORY.md.lock", ".memvault/lock"])
def test_a_lock_that_is_never_released_stops_writes_but_not_answers(lock, folder, open_vault):
    vault = open_vault(settings=Settings(lock_timeout=0.1))
    entry = vault.add("port 80")

    with FileLock(folder / lock):
        retype(folder / "MEMORY.md", "80", "81")
        assert vault.get(entry.id).text == "port 81"
        with pytest.raises(WriteFailed, match="lock"):
            vault.add("more")
    vault.add("more")

    assert [change.source for change in vault.log()] == ["library", "editor", "library"]


def test_a_clock_that_jumps_disturbs_neither_order_nor_hand_edits(folder, open_vault):
    times = itertools.cycle([2e9, 1e9, 4e9, 0])
    vault = open_vault(clock=lambda: next(times))
    entry = vault.add("port 80")
    vault.add("second")
    for port, stamp in ((81, 4e9), (82, 1)):
        retype(folder / "MEMORY.md", str(port - 1), str(port))
        os.utime(folder / "MEMORY.md", (stamp, stamp))
        assert vault.get(entry.id).text == f"port {port}"

    vault.undo()

    assert texts(vault) == ["port 81", "second"]


def test_threads_can_share_a_vault(vault, open_vault):
    def work(name, shared):
        for n in range(15):
            entry = shared.add(f"{name} {n}")
            assert shared.get(entry.id) == entry

    threads = [
        threading.Thread(target=work, args=pair)
        for pair in zip("abcd", [vault, open_vault()] * 2, strict=True)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert len(set(texts(vault))) == 60
    assert {change.source for change in vault.log(-1)} == {"library"}
