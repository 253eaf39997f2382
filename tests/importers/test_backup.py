"""The export, and reading it back."""

import json
import os

import pytest
from msgspec.structs import replace

from tests.projects.repositories import repository
from tests.support.files import all_bytes, save, texts
from tests.support.programs import memvault
from vault.entries.change import Author
from vault.errors import InvalidInput, UnreadableFile
from vault.importers import backup
from vault.learn.capture.turns import Turn


@pytest.fixture
def full(open_vault, write, tmp_path):
    """A vault with something of every kind."""
    folder = tmp_path / "full"
    save(folder / "MEMORY.md", "Twin", "Twin", "db password: hunter2!", "see §4\nof the contract")
    save(folder / "MEMORY.overflow.md", "Spilled")
    save(folder / "ARCHIVE.md", "Twin", "Faded")
    save(folder / "projects" / "nameless.md", "Has no workspace")
    write(
        "full/skills.json", {"skills": [{"name": "learned-a", "description": "d", "content": "c", "x": [1]}]}
    )
    vault = open_vault(folder)
    linked = vault.add(
        "住在海边", file="USER", importance=9, tags=["home"], title="Home", key="home", pinned=True
    )
    vault.add("Use pnpm", workspace=tmp_path / "shop")
    with vault.store.change(Author("learn", "auto")) as draft:
        details = {
            "context": "c",
            "keywords": ["k"],
            "quote": "q",
            "learned_in": "s",
            "session": "s",
            "hits": 3,
        }
        draft.add("Learned", links=[linked.id], requested=True, last_used=5.5, **details)
    vault.sessions.add([Turn(session="s", time=vault.store.now(), workspace="/w", user="hi", assistant="ho")])
    return vault


def exported(vault, path):
    backup.save(vault, path, backup.export(vault).as_json())
    return path


def test_an_export_is_read_back_whole(full, vault, tmp_path):
    memvault("export", tmp_path / "all.json", "--dir", full.folder)
    memvault("import", tmp_path / "all.json", "--dir", vault.folder)

    there, here = backup.export(full), backup.export(vault)
    assert (len(there.entries), len(there.skills), len(there.sessions), len(there.workspaces)) == (
        11,
        1,
        1,
        2,
    )
    assert replace(here, exported=0) == replace(there, exported=0)


def test_people_archives_repositories_and_every_field_travel(open_vault, vault, bring, tmp_path):
    there = open_vault(tmp_path / "there")
    shop = repository(tmp_path / "shop", "git@github.com:acme/shop.git")
    there.update(there.add("Used yarn", workspace=shop).id, file="ARCHIVE")
    there.add("Uses pnpm", workspace=shop, cues=["add a dependency"], until="2031-03-12", not_secret=True)
    details = {"rule": True, "subject": "diet", "turn": "ab12", "absorbed": ["cd34"], "unknown": '{"x":1}'}
    with there.change() as draft:
        draft.add("Is vegan", "people/telegram-101", chat="telegram-7", described="ef56", **details)
        draft.add("Is vegan", "people/telegram-202")
        draft.update(draft.add("Ate fish", "people/telegram-101").id, file="ARCHIVE", faded=7)
    there.sessions.add([Turn(session="s", time=5, user="hi", person="telegram-101", chat="telegram-7")])

    bring(path := exported(there, tmp_path / "all.json"))

    assert replace(backup.export(vault), exported=0) == replace(backup.export(there), exported=0)
    assert vault.projects()["projects/shop"].repository == "github.com/acme/shop"
    assert bring(path).already_there == 5


def test_a_project_joins_the_file_that_its_repository_has_here(open_vault, vault, bring, tmp_path):
    there, remote = open_vault(tmp_path / "there"), "git@github.com:acme/shop.git"
    there.update(there.add("Used yarn", workspace=repository(tmp_path / "shop", remote)).id, file="ARCHIVE")
    vault.add("Uses pnpm", workspace=repository(tmp_path / "store", remote))
    vault.add("Another shop", workspace=tmp_path / "other" / "shop")

    bring(exported(there, tmp_path / "all.json"))

    assert texts(vault, "archive/projects/store") == ["Used yarn"]


def test_an_export_of_the_first_release_still_imports(vault, write, bring, tmp_path):
    entries = [
        {"id": "aaaa1111", "text": "Uses pnpm", "file": "projects/shop", "hits": 3},
        {"id": "bbbb2222", "text": "Used yarn", "file": "ARCHIVE", "archived_from": "projects/shop"},
    ]
    turns = [{"session": "s", "time": 5, "workspace": "", "user": "hi", "assistant": "ho"}]
    content = {"format": "memvault", "version": 1, "workspaces": {"projects/shop": str(tmp_path / "shop")}}

    bring(write("old.json", content | {"entries": entries, "sessions": turns}))

    assert [(e.text, e.location.project, e.hits) for e in vault.entries(archived=True)] == [
        ("Uses pnpm", "shop", 3),
        ("Used yarn", "shop", 0),
    ]
    assert ("pnpm" in vault.opener(workspace=tmp_path / "shop"), vault.sessions.count()) == (True, 1)


def test_control_and_bidi_characters_are_exported_as_text(folder, tmp_path):
    text = "a\x1b[2Jb\x9b2Jc\u202edcba\u2066e\x7f"
    save(folder / "MEMORY.md", text)

    printed = memvault("export", "--dir", folder).stdout

    assert printed.isascii()
    assert printed.replace("\n", "").isprintable()
    assert json.loads(printed)["entries"][0]["text"] == text


def test_it_adds_nothing_to_its_own_vault_or_on_a_second_run(full, vault, bring, tmp_path):
    path = exported(full, tmp_path / "all.json")
    bring(path)
    for target in (full, vault):
        target.update("home", "搬到山里了")
    vault.forget(vault.entries(file="MEMORY")[0].id)

    for target in (full, vault):
        result = bring(path, target)
        assert (result.entries, result.skills, result.turns) == (0, 0, 0)


def test_a_backup_restores_a_vault_that_was_cleared(full, bring, tmp_path):
    path, before = exported(full, tmp_path / "all.json"), full.store.entries()
    full.forget_all()

    bring(path, full)

    assert full.store.entries() == before


def test_an_entry_reworded_in_both_vaults_is_kept_in_both_wordings(full, vault, bring, tmp_path):
    bring(full.folder)
    vault.update("home", "Here")
    full.update("home", "There")

    bring(full.folder)

    assert (texts(vault, "USER"), vault.get("home").text) == (["Here", "There"], "Here")


def test_a_project_name_that_is_taken_does_not_mix_two_workspaces(full, vault, bring, tmp_path):
    vault.add("Use npm", workspace=tmp_path / "other" / "shop")

    bring(full.folder)

    assert (texts(vault, "projects/shop"), texts(vault, "projects/shop-2")) == (["Use npm"], ["Use pnpm"])
    assert bring(full.folder).entries == 0


def test_headings_travel(open_vault, vault, write, bring):
    other = open_vault(write("other/MEMORY.md", "# Staging\n- Port 3080\n").parent)

    bring(other.folder)

    assert [(entry.heading, entry.text) for entry in vault.entries()] == [("Staging", "Port 3080")]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_the_file_is_private_even_over_one_that_was_not(full, write, tmp_path):
    old = write("old.json", "")
    old.chmod(0o644)

    assert [exported(full, path).stat().st_mode & 0o777 for path in (old, tmp_path / "new.json")] == [
        0o600
    ] * 2


@pytest.mark.parametrize("name", ["MEMORY.md", "skills.json", "memories.index.json", ".memvault/history.db"])
def test_it_is_never_written_over_the_vault(full, name):
    with pytest.raises(InvalidInput, match="part of the vault"):
        exported(full, full.folder / name)


@pytest.mark.parametrize("options", [[], ["--html"]])
def test_an_unreadable_file_fails_the_export(folder, tmp_path, options):
    (folder / "USER.md").write_bytes("喜欢绿茶".encode("gbk"))

    done = memvault("export", *options, tmp_path / "out", "--dir", folder, check=False)

    assert (done.returncode, "USER.md" in done.stderr, (tmp_path / "out").exists()) == (1, True, False)


def test_damaged_past_sessions_fail_the_export(full):
    (full.folder / ".memvault" / "learning.db").write_bytes(b"damaged" * 999)

    with pytest.raises(UnreadableFile, match=r"learning\.db"):
        backup.export(full)


def test_json_and_html_go_to_standard_output(full):
    content = json.loads(memvault("export", "--dir", full.folder).stdout)
    page = memvault("export", "--html", "--dir", full.folder).stdout

    assert (content["format"], content["version"], content["entries"][0]["owner"]) == ("memvault", 1, "human")
    assert page.lower().startswith("<!doctype html")
    assert "Use pnpm" in page


def one_entry(**fields):
    return {
        "format": "memvault",
        "version": 1,
        "entries": [{"id": "abc", "text": "t", "file": "MEMORY"} | fields],
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (one_entry() | {"version": 2}, "newer memvault"),
        (one_entry(importance=11), r"entries\[0\].importance"),
        (one_entry(created=float("nan")), "created"),
        (one_entry(file="../../x"), "no memory file"),
        (one_entry(file="skills"), "skills"),
        (one_entry() | {"skills": [{"id": "a", "text": "1], [", "file": "skills"}]}, "damaged"),
    ],
)
def test_a_damaged_or_newer_export_is_refused(vault, write, bring, content, cause):
    with pytest.raises(UnreadableFile, match=cause):
        bring(write("all.json", content))
    assert vault.log() == []


def test_an_export_that_lost_its_label_is_still_known(vault, write, bring):
    content = one_entry(file="USER", created=1_700_000_000_000) | {"format": "Memvault", "workspaces": {}}

    bring(write("all.json", content))

    assert [(entry.file, entry.created) for entry in vault.entries()] == [("USER", 1_700_000_000)]


def test_an_export_cannot_write_outside_the_vault(vault, write, bring, tmp_path):
    bring(write("all.json", one_entry(file="projects/../../escaped", id="\x1b<b>")))

    assert [name.count("/") for name in all_bytes(tmp_path) if "escaped" in name] == [2]
    assert vault.entries()[0].id.isalnum()


@pytest.mark.parametrize("text", ["Hermes's notes", '{"facts": []}', "<!doctype html><title>Mine</title>"])
def test_a_file_that_is_no_export_is_replaced_only_by_force(full, tmp_path, text):
    (path := tmp_path / "MEMORY.md").write_text(text)

    refused = memvault("export", path, "--dir", full.folder, check=False)
    assert (refused.returncode, "--force" in refused.stderr, path.read_text()) == (1, True, text)

    memvault("export", path, "--force", "--dir", full.folder)
    assert json.loads(path.read_bytes())["format"] == "memvault"


def test_an_empty_file_or_an_earlier_export_is_replaced(full, tmp_path):
    (path := tmp_path / "out").touch()

    for kind, opening in (("--json", b"{"), ("--html", b"<!doctype"), ("--json", b"{")):
        memvault("export", kind, path, "--dir", full.folder)
        assert path.read_bytes().startswith(opening)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no /dev")
def test_an_export_goes_into_devices_and_pipes(full):
    out, err = (memvault("export", f"/dev/{name}", "--dir", full.folder) for name in ("stdout", "stderr"))

    assert json.loads(out.stdout)["entries"] == json.loads(err.stderr)["entries"] != []
    assert "Wrote" in memvault("export", os.devnull, "--dir", full.folder).stdout


def test_a_hand_off_stays_with_its_project_when_that_gets_another_name(open_vault, vault, tmp_path):
    source = open_vault(tmp_path / "source")
    theirs = repository(tmp_path / "a" / "api", "https://example.org/acme/api")
    ours = repository(tmp_path / "b" / "api", "https://example.org/other/api")
    source.add("Still to do: refunds", workspace=theirs, kind="hand-off")
    source.add("Never push", rule=True)
    vault.add("Uses pnpm", workspace=ours)

    memvault("import", exported(source, tmp_path / "all.json"), "--dir", vault.folder)

    rule, _, hand_off = vault.entries(hand_offs=True)
    assert (rule.heading, rule.title) == ("Rules", "")
    assert [vault.scope(vault.situation(workspace=w))(hand_off) for w in (theirs, ours)] == [True, False]
