"""Installers edit files that are the user's."""

import json
import sys

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.support.programs import memvault
from vault import UnreadableFile
from vault.hosts import dsh, registry
from vault.hosts.install.config_file import ConfigFile

FILES = {
    "dsh": ".dsh/cordis.patch.yml",
    "hermes": ".hermes/config.yaml",
    "claude-code": ".claude/settings.json",
}
THEIR_HOOK = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}, "model": "x"}
AS_PEOPLE_KEEP_THEM = [
    ("dsh", "# Mine\n- id: a   # why\n  config: {x: !!js process.env.X}\n\n# The end\n"),
    ("dsh", "# Nothing yet\n[]\n"),
    ("dsh", '[\n  {"id": "a", "disabled": true}\n]'),
    ("dsh", "\ufeff---\r\n  - id: 记忆\r\n    text: |\r\n      two\r\n      lines\r\n...\r\n"),
    ("dsh", "- &row {id: a}\n- id: b\n  config: {x: 1}"),
    ("hermes", "model: x  # mine\nmemory:\n    # limits\n    memory_char_limit: 3000\n\n# more\nother: 1\n"),
    ("hermes", "memory:\n  provider: ''  # none yet\n  user_char_limit: 9\n"),
    ("hermes", "memory:\n  provider:\n  user_char_limit: 9\n"),
    ("hermes", "memory: {provider: honcho}\r\n"),
    ("hermes", "base: &b\n  - 1\nagain: *b\nlast:\n- 1"),
    ("hermes", "# Only a comment\n"),
    ("claude-code", json.dumps(THEIR_HOOK)),
    ("claude-code", json.dumps(THEIR_HOOK, indent="\t") + "\n"),
    ("claude-code", '\ufeff{\r\n    "allow": ["a", "\\u00e9"],\r\n    "n": 1.0\r\n}'),
]


@pytest.fixture(autouse=True)
def hermes_home(home, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(home / ".hermes"))


def put(home, name, text):
    (home / name).parent.mkdir(parents=True, exist_ok=True)
    (home / name).write_bytes(text.encode())


def files(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


@pytest.mark.parametrize(("host", "text"), [*AS_PEOPLE_KEEP_THEM, *((host, None) for host in FILES)])
def test_installing_twice_is_once_and_uninstalling_restores_every_byte(home, tmp_path, host, text):
    folder = tmp_path / "it's: #1 {{记忆}} $x"
    if text:
        put(home, FILES[host], text)
    before = files(home)

    registry.install(host, tmp_path / "an earlier choice")
    registry.install(host, folder)
    once = files(home)
    registry.install(host, folder)

    assert files(home) == once
    assert registry.installed() == [(host, folder)]
    registry.uninstall(host)
    assert files(home) == before
    assert registry.installed() == []


def test_what_the_user_adds_after_installing_survives_both_commands(home, folder, tmp_path):
    patch = home / FILES["dsh"]
    registry.install("dsh", tmp_path)
    patch.write_text(f"# Mine\n{patch.read_text()}      capture: false  # private\n")

    registry.install("dsh", folder)
    assert "capture: false  # private" in patch.read_text()
    registry.uninstall("dsh")

    assert patch.read_text().startswith("# Mine\n")
    assert yaml.safe_load(patch.read_text()) == []


@pytest.mark.parametrize(
    ("host", "text", "cause"),
    [
        ("dsh", "- id: a\n  key: 'hunter2\n", "line 3"),
        ("dsh", "id: a\n", "should hold a list"),
        ("hermes", "memory: off\n", "`memory` is not"),
        ("hermes", "shared: &m {provider: a}\nmemory: *m\n", "alias"),
        ("claude-code", '{"hooks": {},}', "line 1"),
        ("claude-code", '{"hooks": {"Stop": 5}}', "`hooks.Stop` is not"),
    ],
)
def test_a_file_that_cannot_be_understood_is_refused_and_nothing_is_written(home, host, text, cause):
    put(home, FILES[host], text)
    before = files(home)

    done = memvault("install", host, check=False)

    assert done.returncode == 1
    assert cause in done.stderr
    assert "hunter2" not in done.stderr
    assert files(home) == before


def test_other_memory_plugins_are_found_with_their_settings_and_warned_of(home, folder):
    rows = [{"id": "m", "name": "./imemory.mjs"}, {"id": "off", "name": "dsh-memory", "disabled": True}]
    put(
        home,
        ".dsh/profiles/web/cordis.patch.yml",
        json.dumps([{"insert": [*rows, {"id": "c", "name": "clock"}]}]),
    )
    put(home, ".dsh/profiles/cli/package.json", '{"dsh": {"profile": {"bundles": ["dsh-tool-memory"]}}}')
    put(home, FILES["dsh"], "- {id: m, config: {memDir: ~/notes}}\n")

    lines = registry.install("dsh", folder)

    assert dsh.mounted_memory_plugins() == {"imemory": {"memDir": "~/notes"}, "dsh-tool-memory": {}}
    assert sum(line.startswith("Warning:") for line in lines) == 2


def test_an_mcp_clients_file_is_remembered_for_uninstall_and_without_one_nothing_is_written(home, folder):
    put(home, "client.json", '{"mcpServers": {"other": {"command": "x"}}}')
    before = files(home)

    printed = memvault("install", "mcp", "--dir", folder).stdout
    assert files(home) == before
    memvault("install", "mcp", "--dir", folder, "--config", home / "client.json")
    listed = json.loads((home / "client.json").read_bytes())["mcpServers"]
    assert listed == {"other": {"command": "x"}} | json.loads(printed.partition("\n")[2])["mcpServers"]
    memvault("uninstall", "mcp")
    assert files(home) == before


def test_doctor_follows_the_chain_from_the_settings_to_the_vault(home, folder, vault, tmp_path):
    def found():
        return [(check.level, check.detail) for check in registry.checks(vault)]

    registry.install("dsh", folder)
    assert [level for level, _ in found()] == ["ok"]
    registry.install("dsh", tmp_path / "other")
    assert found() == [("warn", f"It uses another vault, {tmp_path / 'other'}.")]

    (home / ".dsh" / "memvault-plugin" / "engine.mjs").write_text("older")
    patch = home / FILES["dsh"]
    patch.write_text(
        patch.read_text().replace(sys.executable, str(tmp_path / "gone")) + "      capturre: false\n"
    )
    [(level, detail)] = found()
    assert level == "fail"
    assert all(
        words in detail for words in ("out of date", "can't be run", "capturre", "memvault install dsh")
    )


_KEYS = st.sampled_from(["a", "b c", "#", "é", "- x", "1"])
_DATA = st.recursive(
    st.none() | st.integers() | st.text("a #:-\n'\"é[{,", max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_KEYS, inner, max_size=3),
    max_leaves=8,
)
_WRITERS = [
    ("x.json", lambda data: json.dumps(data)),
    ("x.json", lambda data: json.dumps(data, indent=3, ensure_ascii=False).replace("\n", "\r\n")),
    ("x.yml", lambda data: yaml.safe_dump(data, indent=4, allow_unicode=True) + "# end"),
    ("x.yml", lambda data: yaml.safe_dump(data, default_flow_style=None, width=12)),
    ("x.yml", lambda data: yaml.safe_dump(data, default_flow_style=True)),
]


def test_a_value_added_to_any_document_is_read_back_and_removed_without_a_trace(tmp_path):
    @given(st.dictionaries(_KEYS, _DATA, min_size=1), _DATA, st.sampled_from(_WRITERS))
    def check(data, value, writer):
        path, original = tmp_path / writer[0], writer[1](data).encode()
        path.write_bytes(original)

        added = ConfigFile(path)
        added.append(["ours", "list"], value)
        added.save()
        removed = ConfigFile(path)
        assert removed.data == data | {"ours": {"list": [value]}}
        removed.remove(["ours", "list", 0])
        removed.save()

        assert path.read_bytes() == original

    check()


def test_any_text_is_edited_rightly_or_refused(tmp_path):
    pieces = [
        "memory:",
        "provider:",
        " ",
        "  ",
        "\n",
        "- ",
        "&a ",
        "*a",
        "{",
        "}",
        "x",
        "#",
        "|+",
        "? ",
        "<<: ",
        "\t",
    ]
    path = tmp_path / "config.yaml"

    @given(st.lists(st.sampled_from(pieces), max_size=10).map("".join))
    def check(text):
        path.write_text(text)
        try:
            config = ConfigFile(path)
            config.set(["memory", "provider"], "ours")
            config.save()
        except UnreadableFile:
            assert path.read_text() == text
        else:
            assert yaml.safe_load(path.read_text())["memory"]["provider"] == "ours"

    check()
