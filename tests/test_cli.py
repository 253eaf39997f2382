"""The command line, run as a user runs it."""

import json
import os
import pty
import shlex
import subprocess
import sys

import pytest

from tests.support.files import Hermes, save, texts, workspaces
from tests.support.programs import MEMVAULT, eventually, memvault, on_path
from vault.learn.capture.turns import Turn

VIM = "-Nu NONE -i NONE -es --cmd 'set encoding=utf-8'"


@pytest.fixture(autouse=True)
def chosen(folder, monkeypatch):
    monkeypatch.setenv("MEMVAULT_DIR", str(folder))


def data(*arguments, **options):
    return json.loads(memvault(*arguments, "--json", **options).stdout)


def on_a_terminal(*arguments, typed=b""):
    ours, theirs = pty.openpty()
    with subprocess.Popen([*MEMVAULT, *arguments], stdin=theirs, stdout=theirs, stderr=theirs):
        os.close(theirs)
        os.write(ours, typed)
        output = b""
        try:
            while chunk := os.read(ours, 4096):
                output += chunk
        except OSError:  # Linux ends a terminal with EIO
            pass
    os.close(ours)
    return output.decode()


def test_the_main_job_from_hermes_through_vim_to_recall(tmp_path, monkeypatch):
    monkeypatch.delenv("MEMVAULT_DIR")
    hermes = Hermes(tmp_path / "hermes")
    hermes.run("store.add('user', 'Is vegetarian'); store.add('memory', 'Staging listens on port 3080')")
    memvault("adopt", hermes.folder)
    before = data("list")
    report = tmp_path / "watch.log"

    with report.open("wb") as output, subprocess.Popen([*MEMVAULT, "watch"], stdout=output) as watching:
        try:
            eventually(lambda: "Watching" in report.read_text())
            vim = [on_path("vim"), *shlex.split(VIM), "+%s/3080/3081/", "+wq", hermes.folder / "MEMORY.md"]
            subprocess.run(vim, check=True)
            eventually(lambda: "3081" in report.read_text())
        finally:
            watching.terminate()

    [hit] = data("recall", "which port is staging on?")
    assert (hit["id"], hit["text"], watching.returncode) == (
        before[1]["id"],
        "Staging listens on port 3081",
        0,
    )
    assert "Is vegetarian" in memvault("opener", cwd=os.environ["HOME"]).stdout
    assert hermes.run("result = store.memory_entries") == [hit["text"]]


def test_an_entrys_life_by_short_id():
    entry = data("add", "Staging", "is on 3080", "-i", "6", "-t", "ops, deploy")
    short = entry["id"][:4]
    assert (
        entry | {"text": "Staging is on 3080", "file": "MEMORY", "importance": 6, "tags": ["ops", "deploy"]}
        == entry
    )

    memvault("update", short, "-", "--pin", stdin="Staging is on 3081\n")
    assert "3080" in memvault("show", short).stdout
    memvault("forget", short)
    assert data("list") == []
    memvault("undo")

    assert [(hit["text"], hit["pinned"], hit["owner"]) for hit in data("search", "stagign")] == [
        ("Staging is on 3081", True, "human")
    ]
    assert [change["edits"][0]["action"] for change in data("log")] == ["add", "forget", "update", "add"]
    assert "recalled: it is likely to be needed" in memvault("why", "staging 3081", short).stdout
    assert (data("stats")["entries"], data("stats")["pinned"]) == (1, 1)


def test_dir_goes_before_or_after_the_command(tmp_path):
    memvault("--dir", tmp_path / "other", "add", "there")

    assert (len(data("list", "--dir", tmp_path / "other")), data("list")) == (1, [])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["show", "nothing"], "no entry"),
        (["add", "x", "-i", "11"], "1 to 10"),
        (["add", "password: hunter2"], "looks like a password"),
        (["add"], "empty"),
        (["undo"], "nothing to undo"),
        (["undo", "9" * 30], "no change"),
        (["review", "--accept", "1"], "not waiting"),
        (["forget", "--all"], "--yes"),
        (["list", "--dir", __file__], "is a file"),
        (["add", "x", "--dir", f"{__file__}/below"], "Can't write"),
    ],
)
def test_an_error_is_one_line_and_a_failing_exit(arguments, cause):
    done = memvault(*arguments, check=False)

    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert cause in done.stderr


def test_an_unreadable_file_is_named_while_the_others_answer(folder):
    save(folder / "USER.md", "Is vegetarian")
    (folder / "MEMORY.md").write_bytes("喜欢绿茶".encode("gbk"))

    listing, checkup = memvault("list"), memvault("doctor", check=False)

    assert "Is vegetarian" in listing.stdout
    assert listing.stderr.count("MEMORY.md") == 1
    assert checkup.returncode == 1
    assert "MEMORY.md" in checkup.stdout


def test_doctor_points_at_secrets_and_files_that_are_not_read(folder):
    save(folder / "MEMORY.md", "Router password: hunter2")
    save(folder / "USER.md.txt", "Is tall")
    save(folder / "MEMORY (conflicted copy 2026-01-01).md", "Lost?")

    warnings = " ".join(check["detail"] for check in data("doctor") if check["level"] == "warn")

    assert all(word in warnings for word in (data("list")[0]["id"], "USER.md.txt", "conflicted copy"))
    assert "hunter2" not in warnings + memvault("recall", "router password", "--json").stdout


def test_forgetting_everything_takes_a_yes_and_can_be_undone(vault):
    vault.add("one")
    on_a_terminal("forget", "--all", typed=b"n\n")
    assert texts(vault) == ["one"]

    memvault("forget", "--all", "--yes")
    assert texts(vault) == []
    memvault("undo")

    assert texts(vault) == ["one"]


def test_several_entries_are_forgotten_as_one_change(vault):
    memvault("forget", vault.add("one").id, vault.add("two").id)
    assert texts(vault) == []

    memvault("undo")

    assert texts(vault) == ["one", "two"]


def test_edit_opens_a_file_or_one_entry(vault, monkeypatch):
    entry = vault.add("port 80")
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", f"{on_path('vim')} {VIM} '+%s/$/0/' +wq")

    assert "port 800" in memvault("edit").stdout
    memvault("edit", entry.id)

    assert vault.get(entry.id).text == "port 8000"


def test_a_waiting_review_is_mentioned_and_decided_on_a_terminal(folder, vault):
    vault.add("mine")
    vault.add("dropped")
    save(folder / "MEMORY.md", "mine\n§\ntyped into an old copy\n")
    assert "1 review is waiting" in memvault("list").stderr

    dialogue = on_a_terminal("review", typed=b"y\n")

    assert "dropped" in dialogue
    assert "Accepted review" in dialogue
    assert sorted(texts(vault)) == ["dropped", "mine", "typed into an old copy"]


def test_stored_text_can_not_command_the_terminal(folder):
    save(folder / "MEMORY.md", "evil \x1b]0;title\x07 \x9b2J")

    for command in ("list", "log", "opener"):
        output = on_a_terminal(command)
        assert "evil" in output
        assert not {"\x07", "\x9b"} & set(output)
    assert "\x1b[36m" in on_a_terminal("list")
    assert data("list")[0]["text"] == "evil \x1b]0;title\x07 \x9b2J"


def test_an_ascii_locale_changes_nothing(tmp_path, monkeypatch):
    for name, value in {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("MEMVAULT_DIR", str(tmp_path / "记忆 vault"))
    shop = tmp_path / "商店"
    shop.mkdir()

    memvault("add", "喜欢绿茶", "--workspace", shop, "-t", "茶")
    memvault("add", stdin="Café")

    assert [(hit["text"], hit["file"]) for hit in data("recall", "绿茶", cwd=shop)] == [
        ("喜欢绿茶", "projects/商店")
    ]
    assert "Café" in memvault("list").stdout
    assert "记忆" in memvault("stats").stdout


def test_ids_and_commands_complete_in_the_shell(vault):
    entry = vault.add("one")

    def complete(*words):
        line = {
            "_MEMVAULT_COMPLETE": "bash_complete",
            "COMP_WORDS": " ".join(words),
            "COMP_CWORD": str(len(words) - 1),
        }
        return memvault(env=os.environ | line).stdout

    assert "forget" in complete("memvault", "for")
    assert entry.id in complete("memvault", "forget", entry.id[0])


@pytest.mark.parametrize("command", ["list", "add x", "opener", "log", "stats", "skills", "--help"])
def test_commands_that_need_no_search_import_nothing_heavy(command):
    traced = [sys.executable, "-X", "importtime", "-m", "vault", *command.split()]

    report = subprocess.run(traced, capture_output=True, text=True, check=True).stderr

    imported = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "httpx", "onnxruntime", "rich", "markdown_it", "yaml", "starlette", "mcp"}


def test_a_purge_shows_the_text_and_asks_on_a_terminal(vault):
    first, second = vault.add("the door code is tulip"), vault.add("the gate code is daisy")

    assert "tulip" in on_a_terminal("forget", "--purge", first.id[:4], typed=b"n\n")
    assert len(texts(vault)) == 2
    on_a_terminal("forget", "--purge", first.id[:4], typed=b"y\n")
    assert "daisy" not in on_a_terminal("forget", "--purge", "--yes", second.id)

    assert texts(vault) == []


def test_a_purge_in_a_script_neither_asks_nor_prints_the_text(vault):
    done = memvault("forget", "--purge", vault.add("the door code is tulip").id[:4])

    assert texts(vault) == []
    assert "Past turns" in done.stdout
    assert "tulip" not in done.stdout + done.stderr


def test_a_mistyped_workspace_or_project_is_pointed_out(tmp_path):
    typo = tmp_path / "shpo"

    assert f"no folder {typo}" in memvault("add", "one", "--workspace", typo).stderr
    assert f"no folder {typo}" in memvault("opener", "--workspace", typo).stderr
    assert "Created projects/x.md" in memvault("add", "two", "-f", "projects/x").stderr
    assert memvault("add", "three", "-f", "projects/x").stderr == ""
    [warning] = [check["detail"] for check in data("doctor") if "not there" in check["detail"]]
    assert "projects/shpo.md" in warning


@pytest.mark.parametrize("command", ["recall x", "search x", "opener", "log", "list --json", "show abcd"])
def test_a_dir_that_is_not_there_is_named(tmp_path, command):
    done = memvault(*command.split(), "--dir", tmp_path / "typo", check=False)

    assert done.stderr.count("There is no vault at") == 1
    assert not (tmp_path / "typo").exists()


def test_doctor_names_project_files_that_are_not_read(folder):
    unread = ["B.MD", "c.markdown", "d.md.txt", "deep/e.md"]
    (folder / "projects/deep").mkdir(parents=True)
    for name in [*unread, "read.md", ".hidden.md", "read.md~", "logo.png"]:
        save(folder / "projects" / name, "A note")

    named = [check["detail"].partition(" is not read: ") for check in data("doctor")]

    assert [path for path, said, _ in named if said] == [str(folder / "projects" / name) for name in unread]


def test_search_hints_at_a_match_in_another_workspace(vault, tmp_path):
    (shop := tmp_path / "shop").mkdir()
    vault.add("This is the project that uses pnpm", workspace=shop)
    vault.add("Is vegetarian")

    outside = memvault("search", "pnpm", "--json")

    assert "--everywhere" in outside.stderr
    assert "pnpm" not in str(json.loads(outside.stdout))
    for quiet in (["pnpm", "--workspace", shop], ["pnpm", "--everywhere"], ["what is the weather"]):
        assert "--everywhere" not in memvault("search", *quiet).stderr


@pytest.mark.parametrize("text", ["- buy milk", "-5 degrees is cold"])
def test_text_may_open_with_a_dash(text):
    entry = data("add", text, "--title", text)

    assert (entry["text"], entry["title"]) == (text, text)
    assert data("update", entry["id"], f"{text} today", "-i", "6")["text"] == f"{text} today"
    for command in ("search", "recall", "why"):
        assert f"{text} today" in memvault(command, text).stdout


@pytest.mark.parametrize("typo", ["--tga", "-x", "-5", "--tga=two words"])
def test_a_mistyped_option_is_still_an_error(typo):
    assert "No such option" in memvault("add", "text", typo, check=False).stderr


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("serach", "search"), ("rm", "forget"), ("delete", "forget"), ("remember", "add"), ("help", "--help")],
)
def test_an_unknown_command_gets_a_suggestion(typed, meant):
    done = memvault(typed, check=False)

    assert (done.returncode, f"Did you mean `memvault {meant}`?" in done.stderr) == (2, True)


def test_undo_takes_a_number_as_log_prints_it(vault):
    vault.add("one")
    number = memvault("log").stdout.split()[0]
    vault.add("two")

    memvault("undo", number)

    assert (number[0], texts(vault)) == ("#", ["two"])


def test_edit_starts_a_project_file_and_finds_it_by_its_bare_name(vault, tmp_path, monkeypatch):
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", f"{on_path('vim')} {VIM} '+normal Goport 80' +wq")
    memvault("edit", "projects/shop", cwd=tmp_path)
    monkeypatch.setenv("EDITOR", f"{on_path('vim')} {VIM} '+$s/80/81/' +wq")

    memvault("edit", "shop")

    assert texts(vault) == ["port 81"]
    assert workspaces(vault) == {"projects/shop": str(tmp_path)}


def test_sessions_name_the_speakers_and_are_shown_by_part_of_an_id(vault):
    names = ("session-7f3c", "session-7f3c9a", "session-81bb")
    vault.sessions.add(Turn(session=name, user="Book the ferry", assistant=f"Done {name}.") for name in names)

    assert "user: Book the ferry\n  assistant: Done" in memvault("sessions", "ferry").stdout
    for part, name in zip(("session-7f3c", "3c9", "session-8"), names, strict=True):
        assert [turn["session"] for turn in data("sessions", "--show", part)] == [name]
    assert "2 sessions" in memvault("sessions", "--show", "7f3", check=False).stderr


def test_empty_results_are_worded_for_what_happened(vault):
    entry = vault.add("Is vegetarian")

    assert "Add one" not in memvault("list", "-t", "nope").stderr
    explained = memvault("why", "zzzz", entry.id, env=os.environ | {"MEMVAULT_EMBEDDINGS": "false"}).stdout
    assert "not recalled: nothing in it matches the message" in explained


def test_the_history_shows_a_skill_as_words(folder):
    skill = {"name": "roll-back", "description": "Undo a deploy", "content": "Run it"}
    (folder / "skills.json").write_text(json.dumps({"skills": [skill]}))
    memvault("skills", "remove", "roll-back")

    for command in ("log", "undo"):
        assert "roll-back Undo a deploy Run it" in memvault(command).stdout


@pytest.mark.parametrize("command", ["skills", "export"])
def test_a_broken_file_is_named_once(folder, command):
    (folder / "skills.json").write_text("{")

    done = memvault(command, check=False)

    assert (done.returncode, done.stderr.count("skills.json")) == (1, 1)


@pytest.mark.parametrize("url", ["localhost:9/v1", "127.0.0.1:9/v1"])
def test_a_model_url_without_a_scheme_is_explained(monkeypatch, url):
    monkeypatch.setenv("MEMVAULT_LLM_URL", url)

    assert "does not start with http://" in memvault("doctor", check=False).stdout


def test_without_onnxruntime_search_goes_by_keyword_and_says_why(vault, tmp_path):
    vault.add("Staging listens on 3080")
    (tmp_path / "onnxruntime.py").write_text("raise ImportError('No module named onnxruntime')")

    done = memvault("recall", "stagign 3080", env=os.environ | {"PYTHONPATH": str(tmp_path)})

    assert "Staging listens on 3080" in done.stdout
    assert "onnxruntime" in done.stderr
