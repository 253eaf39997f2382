"""`learn`, `consolidate`, `skills` and `sessions`, run as a user runs them."""

import json

import pytest
from click.testing import CliRunner

from tests.learn.talk import NOTHING, add, learned, reply, turn, with_cues
from tests.support.programs import memvault
from vault.cli import cli

TEA = reply(add("Drinks green tea", "I drink green tea"), add("Owns a yacht"))


@pytest.fixture(autouse=True)
def chosen(folder, monkeypatch):
    monkeypatch.setenv("MEMVAULT_DIR", str(folder))


@pytest.fixture
def chat(tmp_path):
    path = tmp_path / "chat.json"
    path.write_text(json.dumps(turn("I drink green tea \x1b[2J")), "utf-16")
    return path


def run(*arguments, status=0, **options):
    result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result


def data(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


def test_learn_shows_what_it_stored_and_dropped_and_log_shows_the_source(llm, chat):
    llm.default = TEA
    assert "Dry run: 1 turn read: 1 added, 1 dropped." in run("learn", chat, "--dry-run").stdout
    assert data("list") == []

    printed = memvault("learn", chat).stdout

    assert "dropped “Owns a yacht”: its quote is not in the conversation" in printed
    for shown in (run("log").stdout, run("show", data("list")[0]["id"]).stdout):
        assert "I drink green tea" in shown
        assert "transcript-" in shown


def test_learn_fails_with_the_cause_and_without_a_file_retries_the_queue(llm, chat):
    llm.say("no", NOTHING)

    assert "not the JSON asked for" in run("learn", chat, status=1).stderr

    assert data("learn")["summary"] == "1 turn read: nothing new."


def test_learn_with_no_model_stores_requests_and_says_what_is_missing():
    result = run("learn", "-", input=json.dumps(turn("记住我对花生过敏") + turn("hello")))

    assert "config llm_url" in result.stderr
    assert "2 turns read: 1 added. 1 still queued." in result.stdout


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "not valid JSON"), (b'[{"role": }]', "line 1 column 11"), (b"7", "array"), (b"\xe9", "UTF-8")],
)
def test_a_bad_transcript_is_a_one_line_error(content, cause):
    [line] = run("learn", "-", input=content, status=1).stderr.splitlines()

    assert cause in line


def test_consolidate_previews_and_then_tidies(bare):
    learned(bare, "Likes tea")
    learned(bare, "Likes tea", "USER")

    assert data("consolidate", "--dry-run")["duplicates"] == 1
    assert "1 duplicate folded" in run("consolidate").stdout
    assert "nothing to tidy" in run("consolidate").stdout


def test_skills_are_imported_listed_shown_exported_and_removed(tmp_path, folder):
    (tmp_path / "SKILL.md").write_text("---\nname: ship\ndescription: Ship it\n---\nRun make \x1b[2J")

    run("skills", "import", tmp_path / "SKILL.md")

    assert "learned-ship  Ship it" in run("skills").stdout
    assert "Run make \\x1b[2J" in run("skills", "show", "ship").stdout
    assert data("skills", "export", tmp_path / "out") == [str(tmp_path / "out" / "learned-ship" / "SKILL.md")]
    run("skills", "remove", "ship")
    assert data("skills") == []
    run("undo")
    assert len(data("skills")) == 1
    assert "takes a skill's name" in run("skills", "show", status=2).stderr
    (folder / "skills.json").write_text("{")
    assert "line 1" in run("skills", status=1).stderr


def test_sessions_are_listed_searched_shown_and_erased(chat):
    run("learn", chat)
    [session] = data("sessions")

    assert "I drink green tea \\x1b[2J" in run("sessions", "green", "tea").stdout
    assert "assistant: Noted." in run("sessions", "--show", session["session"]).stdout
    assert "--yes" in run("sessions", "--erase", status=1).stderr
    run("sessions", "--erase", "--yes")
    assert data("sessions", "tea") == []


def test_learn_says_what_the_missing_cues_cost_and_then_writes_them(llm):
    run("add", "Owns a canoe")
    llm.say("no", with_cues)

    assert "Cues for 1 entry take about" in run("learn", "--dry-run").stderr
    assert llm.requests == []
    assert "not the JSON asked for" in run("learn", status=1).stderr
    assert "Cues written for 1 entry." in run("learn").stdout
    assert data("list")[0]["cues"] == ["about canoe"]


def test_a_session_shows_what_it_was_given_and_its_turns_can_be_erased(open_vault):
    vault = open_vault()
    entry = vault.add("Owns a canoe")
    vault.opener(session="paddle")
    assert "Owns a canoe" in run("sessions", "--show", "padd").stdout
    vault.learning.capture(turn("Remember that bins go out at six") + turn("A quokka"), session="paddle")
    run("learn")

    first, second = data("sessions", "--show", "padd")
    assert [given["id"] for given in first["receipts"][0]["given"]] == [entry.id]
    assert f"turn {second['id']}" in run("sessions", "quokka").stdout
    assert "forget --purge" in run("sessions", "--forget", first["id"]).stdout
    assert data("sessions", "--forget", "padd")["erased"] == 1
    assert "no session" in run("sessions", "--forget", "padd", status=1).stderr
