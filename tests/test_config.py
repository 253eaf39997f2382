"""`memvault config` shows and changes settings."""

import json
import os
import stat

import pytest
from click.testing import CliRunner

from tests.support.programs import memvault
from tests.support.scripted_model import Raw, ScriptedModel
from vault import Settings, load_settings
from vault.cli import cli
from vault.settings.schema import TYPES

KEY = "plain-words-key"


def config(*arguments, stdin=None):
    return CliRunner().invoke(cli, ["config", *map(str, arguments)], stdin, catch_exceptions=False)


@pytest.fixture
def file(home):
    return home / "settings.toml"


@pytest.fixture
def server():
    with ScriptedModel() as scripted:
        scripted.default = {"ok": True}
        yield scripted


def test_alone_it_shows_every_setting_and_the_file_and_writes_nothing(file, home):
    shown = memvault("config").stdout

    assert [line.split(" = ")[0] for line in shown.splitlines()] == [f"# {file}", *TYPES]
    assert json.loads(config("--json").stdout).keys() == TYPES.keys()
    assert list(home.iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "key", "value", "shown"),
    [
        (["importance", "7"], "importance", 7, "7"),
        (["daily_tokens", "1,000,000"], "daily_tokens", 1_000_000, "1000000"),
        (["MEMVAULT_RERANK", "Off"], "rerank", False, "false"),
        (["rerank-timeout=0.5"], "rerank_timeout", 0.5, "0.5"),
        (["timezone", "Asia/Tokyo"], "timezone", "Asia/Tokyo", "Asia/Tokyo"),
        (["harness_model", "007"], "harness_model", "007", "007"),
        (["owner_ids", "101,-202", "ann"], "owner_ids", ("101", "-202", "ann"), '["101", "-202", "ann"]'),
        (["no_capture", "['~/a, b']"], "no_capture", ("~/a, b",), '["~/a, b"]'),
        (["no_capture", ""], "no_capture", (), "[]"),
    ],
)
def test_a_value_is_saved_in_its_type_and_shown(arguments, key, value, shown):
    assert config(*arguments).exit_code == 0

    assert (load_settings(), load_settings().problems) == (Settings(**{key: value}), [])
    assert config(key).stdout == f"{shown}\n"


def test_a_folder_is_saved_by_its_full_path_and_a_missing_one_is_pointed_out(home, monkeypatch):
    (home / "a,b").mkdir()
    monkeypatch.chdir(home)

    said = config("no_capture", "a,b", "typo").stderr

    assert load_settings().no_capture == (str(home / "a,b"), str(home / "typo"))
    assert said == f"There is no folder {home / 'typo'} yet.\n"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["importance", "11"], "from 1 to 10"),
        (["recall_chars", "-1"], "0 or more"),
        (["rerank_timeout", "nan"], "0 or more"),
        (["scope", "project"], "global, workspace or session"),
        (["timezone", "Lisbon"], "Europe/Lisbon"),
        (["dir", ""], "a folder's path"),
        (["no_capture", "['a'"], "takes a list"),
        (["llm_url", "localhost:11434"], "starts with http"),
        (["llm_model", "two", "words"], "one value"),
        (["llm_key", "-"], "Standard input was empty"),
        (["links", "/notes"], "memvault link"),
        (["imporance", "7"], "did you mean `importance`"),
        (["imporance", "--reset"], "did you mean `importance`"),
        (["importance", "7", "--reset"], "no VALUE"),
    ],
)
def test_a_bad_request_says_what_would_do_and_changes_nothing(arguments, said, file):
    file.write_text("importance = 3\n")

    done = config(*arguments)

    assert (bool(done.exit_code), said in done.stderr) == (True, True), done.stderr
    assert file.read_text() == "importance = 3\n"


@pytest.mark.skipif(os.name == "nt", reason="modes and links")
def test_the_file_keeps_its_comments_mode_and_link(file, home):
    real = home / "dotfiles.toml"
    real.write_text("# mine\nimportance = 3  # low\n\n# why\ninject = false\n\n[[links]]\npath = '/n'\n")
    real.chmod(0o640)
    file.symlink_to(real)

    config("importance", "4")
    config("inject", "--reset")
    config("lock_timeout", "3")

    assert (
        real.read_text()
        == "# mine\nimportance = 4  # low\n\n# why\nlock_timeout = 3\n\n[[links]]\npath = '/n'\n"
    )
    assert (stat.S_IMODE(real.stat().st_mode), file.is_symlink()) == (0o640, True)


def test_it_mends_a_broken_line_and_removes_a_mistyped_one(file):
    file.write_text("dir = C:\\memory\n# kept\nimporance = 7\n")
    assert "Line 1" in config().stderr
    assert "first mend line 1" in config("inject", "off").stderr

    config("dir", "~/notes")
    config("imporance", "--reset")

    assert file.read_text() == 'dir = "~/notes"\n# kept\n'


def test_it_says_when_a_variable_overrides_the_file(file, monkeypatch):
    monkeypatch.setenv("MEMVAULT_IMPORTANCE", "3")

    said = config("importance", "7").stderr

    assert (file.read_text(), "MEMVAULT_IMPORTANCE is set" in said) == ("importance = 7\n", True)
    assert "importance = 3  # from MEMVAULT_IMPORTANCE" in config().stdout


def test_a_model_is_tried_as_soon_as_it_is_set(server):
    server.say(Raw(404, "404 page not found"), Raw(401, "Who are you?"), "Hello!")

    said = [
        config("llm_url", server.url.removesuffix("/v1")).stderr,
        config("llm_url", server.url).stderr,
        config("llm_key", "-", stdin=f"{KEY}\r\n").stderr,
        config("llm_model", "small").stderr,
    ]

    expected = [
        f"may have to be {server.url}",
        "`llm_key` is not set",
        "not answer with the JSON",
        "small answers",
    ]
    assert [part in line for part, line in zip(expected, said, strict=True)] == [True] * 4, said
    assert server.headers[-1]["Authorization"] == f"Bearer {KEY}"


def test_no_credential_is_ever_printed(server, file):
    server.default = Raw(401, f"Neither {KEY} nor open-sesame will do")
    url = server.url.replace("//", "//ann:open-sesame@")
    commands = [
        ["llm_key", KEY],
        ["llm_url", url],
        [],
        ["--json"],
        ["llm_key"],
        ["llm_url"],
        ["llm_key", "--json"],
    ]
    commands += [[KEY], ["llm_key", KEY, KEY], ["llm_url", f"ann:{KEY}@host"]]

    printed = "".join(config(*arguments).output for arguments in [["llm_key", f"--{KEY}"], *commands])

    assert (KEY in printed, "sesame" in printed, "HTTP 401" in printed) == (False, False, True)
    assert load_settings().llm_url == url
    assert os.name == "nt" or stat.S_IMODE(file.stat().st_mode) == 0o600
