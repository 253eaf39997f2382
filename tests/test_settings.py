"""Settings come from one file and the environment, never from the vault."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

import vault as package
from vault import InvalidInput, Settings, Vault, load_settings
from vault.settings import Link, inspect_settings, reset_setting, save_setting


def test_variables_override_the_file(home, monkeypatch):
    (home / "settings.toml").write_text(
        '\ufeffMEMVAULT_LLM_MODEL = "a"\nllm_url = "b"\nimportance = 7', "utf-8"
    )
    monkeypatch.setenv("MEMVAULT_IMPORTANCE", "3")
    monkeypatch.setenv("MEMVAULT_RERANK", "off")

    settings = load_settings()

    assert (settings.llm_model, settings.llm_url, settings.importance, settings.rerank) == (
        "a",
        "b",
        3,
        False,
    )


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("importance = 11", "`importance` in .*settings.toml takes a whole number from 1 to 10"),
        ("imporance = 7", "`imporance` in .*settings.toml is not a setting: did you mean `importance`"),
        ("model = 'x'", "did you mean `llm_model`"),
        ("editor = 'vim'", "`editor` in .* is not a setting.$"),
        ("timezone = 'Lisbon'", "`timezone` .* such as Europe/Lisbon"),
        ("llm_model = some model", r"Line 2 \(`llm_model`\) in .*settings.toml is not valid TOML"),
        ("importance = 7\nimportance = 8", "is set twice"),
    ],
)
def test_a_bad_setting_is_named_and_the_others_hold(line, said, home):
    (home / "settings.toml").write_text(f"opener_chars = 7\n{line}\nowner_ids = [\n  101,\n  'ann',\n]\n")

    settings = load_settings()

    assert settings == Settings(opener_chars=7, owner_ids=("101", "ann"))
    [problem] = settings.problems
    assert re.search(said, problem)


@pytest.mark.parametrize(
    ("text", "careful"),
    [
        ("capture = 'perhaps'", {"capture": False}),
        ("capture = False", {"capture": False}),
        ("capture: false", {"capture": False}),
        ("captrue = false", {"capture": False}),
        ("capture = true\ncapture = false", {"capture": False}),
        ("[memvault]\ncapture = false", {"capture": False}),
        ("[[links]]\npath = '/notes'\ncapture = false", {"capture": False}),
        ("no_captures = ['/work']", {"capture": False}),
        ("no_capture = ['/work'", {"capture": False}),
        ("no_capture = ['$HOME/work']", {"capture": False}),
        ("no_capture = [true]", {"capture": False}),
        ("scope = 'project'", {"scope": "session"}),
        ("session_days = 'never'", {"capture": False, "session_days": 36_500}),
        ("llm_url = http://localhost:11434/v1", {"borrow_model": False}),
        ("[llm]\nurl = 'http://localhost:11434/v1'", {"borrow_model": False}),
        ("borow_model = false", {"borrow_model": False}),
        ("daily_tokens = '10k'", {"daily_tokens": 0}),
    ],
)
def test_a_broken_setting_that_guards_something_takes_its_most_careful_value(text, careful, home):
    (home / "settings.toml").write_text(text)

    settings = load_settings()

    assert settings == Settings(**careful)
    assert "Until it is mended" in " ".join(settings.problems)


@pytest.mark.parametrize(("name", "value"), [("MEMVAULT_CAPTURE", "nope"), ("MEMVAULT_CAPTUR", "false")])
def test_a_broken_variable_is_named_and_fails_safe(name, value, home, monkeypatch):
    (home / "settings.toml").write_text("capture = true")
    monkeypatch.setenv(name, value)
    monkeypatch.setenv("MEMVAULT_CHECKOUT", "/the/users/own")

    [problem] = load_settings().problems

    assert (name in problem, load_settings().capture) == (True, False)


@pytest.mark.parametrize(
    "line", ["dir = C:\\memory", 'dir = "C:\\notes"', "dir = 5", "dri = '~/notes'", "folder = '~/notes'"]
)
def test_with_a_broken_dir_no_other_folder_is_used_unless_it_is_named(line, home, folder):
    (home / "settings.toml").write_text(line)

    with pytest.raises(InvalidInput, match=r"settings\.toml"):
        Vault()

    assert not (home / ".memvault").exists()
    assert (inspect_settings().dir, load_settings(dir=folder).dir) == ("", str(folder))


def test_a_file_that_cannot_be_read_leaves_nothing_open(home, folder):
    (home / "settings.toml").mkdir()

    settings = load_settings(dir=folder)

    assert (settings.capture, settings.borrow_model, len(settings.problems)) == (False, False, 1)


@pytest.mark.parametrize("overrides", [{"importance": 11}, {"imporance": 5}, {"timezone": "Mars/Base"}])
def test_a_bad_option_of_a_caller_raises(overrides):
    with pytest.raises(InvalidInput, match=next(iter(overrides))):
        load_settings(**overrides)


@pytest.mark.parametrize(
    "line", ["llm_key = plain-words", "llm_kye = 'plain-words'", "llm_key = ['plain-words']", "plain-words"]
)
def test_no_problem_repeats_a_value(line, home):
    (home / "settings.toml").write_text(line)

    [problem] = load_settings().problems

    assert "plain-words" not in problem


_PIECES = [
    "capture",
    "links",
    "dir",
    " = ",
    "[",
    "]",
    "{",
    "}",
    "'",
    '"',
    "\n",
    "\n",
    "1",
    "#",
    ".",
    "\0",
    "é",
]


@given(pieces=st.lists(st.sampled_from(_PIECES), max_size=14))
def test_any_file_can_be_inspected_and_is_changed_whole_or_not_at_all(pieces, home):
    path, text = home / "settings.toml", "".join(pieces).encode()
    path.write_bytes(text)
    inspect_settings()

    try:
        save_setting("importance", 7)
    except InvalidInput:
        assert path.read_bytes() == text
    else:
        assert inspect_settings().importance == 7


def test_the_folder_is_the_argument_then_the_variable_then_the_remembered_one(home, monkeypatch):
    def chosen(*arguments):
        with Vault(*arguments) as vault:
            return vault.folder.name

    assert chosen() == ".memvault"
    save_setting("dir", str(home / "remembered"))
    assert chosen() == "remembered"
    monkeypatch.setenv("MEMVAULT_DIR", "~/variable")

    assert (chosen(), chosen(home / "argument")) == ("variable", "argument")


@pytest.mark.parametrize("existing", ["# mine\nimportance = 7\n", "# mine\n"])
def test_saving_a_setting_keeps_comments(existing, home):
    (home / "settings.toml").write_text(existing)

    save_setting("dir", "/somewhere")

    assert (home / "settings.toml").read_text() == existing + 'dir = "/somewhere"\n'


@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("latin-1", "\n")])
def test_a_file_as_other_editors_save_it_is_read_and_keeps_its_form(encoding, end, home):
    path = home / "settings.toml"
    path.write_bytes(f"# café{end}MEMVAULT_IMPORTANCE = 7  # high{end}".encode(encoding))
    assert load_settings() == Settings(importance=7)

    save_setting("importance", 8)
    save_setting("inject", False)

    saved = f"# café{end}MEMVAULT_IMPORTANCE = 8  # high{end}inject = false{end}"
    assert path.read_bytes() == saved.encode(encoding)


def test_a_line_added_after_saved_links_is_a_setting_of_its_own(home):
    save_setting("links", [{"path": "/notes"}, {"path": "/docs", "cues": True}])
    with (home / "settings.toml").open("a") as file:
        file.write("importance = 7\n")

    assert load_settings() == Settings(links=(Link("/notes"), Link("/docs", cues=True)), importance=7)


@pytest.mark.parametrize("text", ["links = [{path = '/a', cuse = true}]", "links = [{path = /a}]"])
def test_a_list_that_cannot_be_read_is_not_saved_over_unseen(text, home):
    (home / "settings.toml").write_text(text)

    with pytest.raises(InvalidInput, match="first mend `links`"):
        save_setting("links", [{"path": "/b"}])

    assert (home / "settings.toml").read_text() == text


def test_settings_saved_at_once_are_all_kept():
    counts = {"recall_entries": 1, "recall_chars": 2, "opener_chars": 3, "session_days": 4}

    with ThreadPoolExecutor() as pool:
        list(pool.map(save_setting, counts, counts.values()))

    assert load_settings() == Settings(**counts)
    assert [reset_setting("opener_chars"), reset_setting("opener_chars")] == [True, False]


def test_every_public_name_can_be_imported():
    assert [getattr(package, name).__name__ for name in package.__all__] == package.__all__
