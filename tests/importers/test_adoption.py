"""`memvault adopt`."""

import json
import os
import shlex
import subprocess

import pytest

from tests.support.files import Hermes, all_bytes, save, texts
from tests.support.programs import MEMVAULT, memvault
from vault.hosts import registry
from vault.importers.adoption import candidates
from vault.settings import load_settings


def printed_commands(output):
    """The commands that are offered as they stand, with nothing to fill in."""
    offers = (line for line in output.splitlines() if ": memvault " in line and "FOLDER" not in line)
    return [shlex.split(line.partition("memvault ")[2]) for line in offers]


def test_a_folder_written_by_hermes_is_found_and_used_untouched(home, open_vault):
    hermes = Hermes(home / ".hermes")
    hermes.run("store.add('memory', 'Staging listens on 3080'); store.add('user', '喜欢绿茶')")
    (hermes.home / "profiles" / "unused" / "memories").mkdir(parents=True)
    before = all_bytes(hermes.folder)

    done = memvault("adopt")

    assert "MEMORY.md: 1 entry, 23 of Hermes's 2,200 characters" in done.stdout
    assert before.items() <= all_bytes(hermes.folder).items()
    assert texts(open_vault(None)) == ["喜欢绿茶", "Staging listens on 3080"]


@pytest.fixture
def several(home):
    folders = [home / ".hermes/memories", home / ".hermes/profiles/work/memories", home / ".dsh/imemory"]
    for folder in folders:
        save(folder / "MEMORY.md", f"From {folder.parent.name}")
    return folders


def test_several_folders_are_listed_when_nobody_can_be_asked(several, home):
    done = memvault("adopt", check=False)

    assert done.returncode == 1
    assert all(str(folder) in done.stderr for folder in several)
    assert not (home / "settings.toml").exists()


def test_other_profiles_are_found_from_within_one(several, monkeypatch, folder):
    monkeypatch.setenv("HERMES_HOME", str(several[1].parent))

    assert {found.folder for found in candidates(folder)} == set(several)


@pytest.mark.parametrize("arguments", [[], ["no-such-folder"]])
def test_with_nothing_to_adopt_nothing_is_remembered(home, arguments):
    done = memvault("adopt", *arguments, check=False, cwd=home)

    assert (done.returncode, done.stderr.count("\n"), all_bytes(home)) == (1, 1, {})


@pytest.fixture
def in_use(home, folder, open_vault):
    """The default vault has an entry and DSH uses it; `folder` is about to be adopted."""
    open_vault(None).add("From the old vault", importance=9)
    registry.install("dsh", home / ".memvault")
    save(folder / "MEMORY.md", "Already here")
    return home / ".memvault"


@pytest.mark.skipif(os.name == "nt", reason="the commands are quoted for another shell")
def test_without_a_terminal_it_prints_commands_that_do_what_it_offers(in_use, folder, open_vault):
    commands = printed_commands(memvault("adopt", folder).stdout)
    assert (texts(open_vault()), registry.installed()) == (["Already here"], [("dsh", in_use)])

    for command in commands:
        memvault(*command)

    assert (texts(open_vault()), registry.installed()) == (
        ["Already here", "From the old vault"],
        [("dsh", folder)],
    )
    assert printed_commands(memvault("adopt", folder).stdout) == []


def test_flags_accept_the_offers(in_use, folder, open_vault):
    report = json.loads(memvault("adopt", folder, "--bring-over", "--repoint", "--json").stdout)

    assert (report["folder"], report["left_behind"][0]["entries"]) == (str(folder), 1)
    assert [(entry.text, entry.importance) for entry in open_vault().entries()][1] == (
        "From the old vault",
        9,
    )
    assert (registry.installed(), texts(open_vault(in_use))) == ([("dsh", folder)], ["From the old vault"])


@pytest.mark.skipif(os.name == "nt", reason="it needs a pseudo-terminal")
def test_on_a_terminal_it_asks(in_use, several, open_vault):
    ours, theirs = os.openpty()
    os.write(ours, b"2\ny\nn\n")

    done = subprocess.run([*MEMVAULT, "adopt"], stdin=theirs, stdout=theirs, timeout=120)
    os.close(ours)
    os.close(theirs)

    assert (done.returncode, load_settings().dir) == (0, str(several[1]))
    assert texts(open_vault(None)) == ["From work", "From the old vault"]
    assert registry.installed() == [("dsh", in_use)]


def test_imemorys_sidecar_is_converted_only_once_it_is_unmounted(home, write, open_vault):
    folder = home / ".dsh" / "elsewhere"
    save(folder / "MEMORY.md", "Owns a canoe")
    record = {"key": "Owns a canoe", "importance": 8, "created": 1_700_000_000_000, "lastHit": 0, "hits": 4}
    sidecar = write("home/.dsh/elsewhere/memories.index.json", {"MEMORY": [record]})
    original = sidecar.read_bytes()
    row = {"id": "imemory", "name": "./imemory.mjs", "config": {"memDir": "elsewhere"}}
    patch = write("home/.dsh/profiles/web/cordis.patch.yml", [{"insert": [row]}])

    assert "still mounted" in memvault("adopt").stderr
    assert sidecar.read_bytes() == original
    patch.unlink()
    report = json.loads(memvault("adopt", "--json").stdout)

    assert all_bytes(home)[os.path.relpath(report["imemory_copy"], home).replace(os.sep, "/")] == original
    assert json.loads(sidecar.read_bytes())["version"] == 3
    assert [(entry.importance, entry.hits, entry.owner) for entry in open_vault(None).entries()] == [
        (8, 4, "auto")
    ]


def test_it_warns_of_what_would_be_missed(folder, write, monkeypatch, tmp_path):
    write("memory/memory/2026-05-11.md", "A day")
    save(tmp_path / "other" / "USER.md", "x")
    (tmp_path / "other" / "MEMORY.md").write_bytes("喜欢绿茶".encode("gbk"))
    monkeypatch.setenv("MEMVAULT_DIR", str(tmp_path / "other"))

    unreadable, unread, overridden = memvault("adopt", folder).stderr.splitlines()

    assert "can't be brought over" in unreadable
    assert "memory/" in unread
    assert "MEMVAULT_DIR" in overridden


def test_a_folder_of_notes_is_not_made_an_empty_vault_but_offered_as_a_link(write, open_vault):
    notes = write("Obsidian/Baking/Rye Loaf.md", "Bake at 230 degrees").parents[1]
    write("Obsidian/projects/Shed.md", "Needs a roof")
    before = all_bytes(notes)

    done = memvault("adopt", notes, check=False)

    assert (done.returncode, load_settings().dir) == (1, "~/.memvault")
    assert ["link", str(notes)] in printed_commands(done.stderr)
    assert "2 blocks in 2 files" in memvault("adopt", notes, "--yes").stdout
    assert open_vault(None).search("rye loaf", mode="keyword")[0].entry.text == "Bake at 230 degrees"
    assert (all_bytes(notes), load_settings().dir) == (before, "~/.memvault")
