"""Installers edit files that are the user's."""

import json
import re
import shlex
import sys
import tomllib

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.hosts.real_hook_hosts import own_path
from tests.support.programs import memvault
from vault import InvalidInput, UnreadableFile
from vault.hosts import dsh, registry
from vault.hosts.hooks import handlers
from vault.hosts.install.config_file import ConfigFile

FILES = {
    "dsh": ".dsh/cordis.patch.yml",
    "hermes": ".hermes/config.yaml",
    "claude-code": ".claude/settings.json",
    "codex": ".codex/config.toml",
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
    ("codex", '# Mine\nmodel = "x"  # why\n\n[mcp_servers.other]\ncommand = "y"\n\n# The end\n'),
    ("codex", '\ufeffmcp_optional_startup_grace_ms = 0\r\n[projects."/a b"]\r\ntrust_level = "trusted"'),
    ("codex", "[mcp_servers]\n\n\n"),
    (
        "codex",
        '[mcp_servers.memvault.env]\nA = "b"\n[x]\n[mcp_servers.memvault]\n  command = "uvx"\n\n# End\n',
    ),
    ("codex", '[[a.b]]\nx = [\n[1],\n]\n[c]\ny = """\n[mcp_servers.memvault]\n"""\n[[a.b]]\nx = 2\n'),
    (
        "codex",
        "[mcp_servers.memvault]\ncommand='uvx' # why\nenabled = false\n[mcp_servers.memvault.env]\nA='b'",
    ),
    ("codex", '[mcp_servers."memvault"]\r\nargs = [\r\n  "a", # one\r\n]\r\ncommand = "x"'),
    ("claude-code", json.dumps({"permissions": {"allow": ["mcp__memvault"]}})),
    ("claude-code", json.dumps(THEIR_HOOK | {"permissions": {"allow": ["Read"]}})),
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


@pytest.mark.parametrize(
    ("host", "text"), [*AS_PEOPLE_KEEP_THEM, *((host, None) for host in [*FILES, "opencode"])]
)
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


@pytest.mark.parametrize(
    ("host", "theirs"),
    [
        (
            "claude-code",
            {".claude.json": '{"mcpServers": {"memvault": {"command": "uvx", "env": {"A": "b"}}}}'},
        ),
        ("dsh", {FILES["dsh"]: "- insert:\n  - id: memvault\n    name: dsh-memvault  # by hand\n"}),
        ("opencode", {".config/opencode/plugins/memvault.js": "export const Mine = () => ({})"}),
        (
            "hermes",
            {".hermes/plugins/memvault/__init__.py": "", FILES["hermes"]: "memory: {provider: memvault}"},
        ),
    ],
)
def test_what_the_user_has_under_our_name_comes_back_the_same(home, folder, host, theirs):
    for name, text in theirs.items():
        put(home, name, text)
    before = files(home)

    assert "not installed" in registry.uninstall(host)[0]
    assert files(home) == before
    assert any(line.startswith("Your own") for line in registry.install(host, folder))
    registry.install(host, folder)
    assert [pin.faults for pin in registry.HOSTS[host].pins()] == [()]
    registry.uninstall(host)

    assert files(home) == before


def test_a_remote_server_with_our_name_is_left_alone(home, folder):
    put(home, ".claude.json", '{"mcpServers": {"memvault": {"type": "http", "url": "https://example.com"}}}')
    before = files(home)

    with pytest.raises(InvalidInput, match="another server called memvault"):
        registry.install("claude-code", folder)

    assert files(home) == before


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("zed/settings.json", '// Zed\n{\n  /* a, } */\n  "url": "http://x", // why\n}\n'),
        ("zed/settings.json", '{\r\n\t"vim_mode": true // why\r\n\t// "off": 1,\r\n}'),
        ("zed/settings.json", '{\n  "context_servers": {\n    // none yet\n  }\n}\n'),
        ("opencode.jsonc", '{\n  "mcp": {\n    "a": {"command": ["x",],}, /* two\n lines */\n  },\n}'),
        ("opencode.jsonc", '{"model": "x" /* why */}'),
    ],
)
def test_json_with_comments_is_edited_and_each_comment_stays_in_its_place(home, folder, name, text):
    put(home, name, text)

    registry.install("mcp", folder, client_file=home / name)

    assert registry.installed() == [("mcp", folder)]
    edited = (home / name).read_bytes().decode()
    assert all(comment in edited for comment in re.findall(r"(?s)// [^\r\n]*|/\*.*?\*/", text))
    assert not re.search(r"},? // why", edited)
    registry.uninstall("mcp")
    assert (home / name).read_bytes() == text.encode()


def test_install_warns_before_it_replaces_another_machines_paths(home, folder):
    settings = home / FILES["claude-code"]
    assert memvault("install", "claude-code", "--dir", folder).stderr == ""
    settings.write_text(settings.read_text().replace(sys.executable, "/Users/ana/env/bin/python"))

    done = memvault("install", "claude-code", "--dir", folder)

    assert "/Users/ana/env/bin/python" in done.stderr
    assert "another machine" in done.stderr
    assert "keep_apart" in done.stdout


def test_on_windows_codexs_hook_is_a_line_for_powershell(home, tmp_path, monkeypatch):
    monkeypatch.setattr(handlers, "IS_WINDOWS", True)
    monkeypatch.setattr(sys, "executable", r"C:\Program Files\Python\python.exe")
    folder, hooks = tmp_path / "Ana's ‘$x’", home / ".codex" / "hooks.json"

    registry.install("codex", folder)

    [handler] = json.loads(hooks.read_bytes())["hooks"]["Stop"][0]["hooks"]
    assert handler["command"].startswith(r"& 'C:\Program Files\Python\python.exe' '-P' ")
    assert handler["command"].endswith("Ana''s ‘‘$x’’'")
    assert registry.HOSTS["codex"].pins() == [(folder, sys.executable, hooks, ())]
    old = {"type": "command", "command": f'"{sys.executable}" -P -m vault.hosts.hooks.client codex C:\\m'}
    hooks.write_text(json.dumps({"hooks": {"Stop": [{"hooks": [old]}]}}))
    assert "earlier version" in registry.HOSTS["codex"].pins()[0].faults[0]


@pytest.mark.parametrize("name", [".claude/settings.json", "shop/.claude/settings.local.json"])
def test_auto_memory_in_a_folder_of_the_users_choice_is_left_on(home, folder, name):
    put(home, name, '{"autoMemoryDirectory": "~/notes"}')
    put(home, ".claude.json", json.dumps({"projects": {str(home / "shop"): {}}}))

    said = memvault("install", "claude-code", "--dir", folder, "--yes").stdout

    assert "left on, as it is kept in ~/notes" in said
    assert "autoMemoryEnabled" not in (home / FILES["claude-code"]).read_text()


def test_auto_memory_that_could_not_all_be_imported_is_left_on(home, folder):
    put(home, ".claude/projects/-shop/memory/tea.md", "\0\1\0\0\2")

    assert "left on" in memvault("install", "claude-code", "--dir", folder, "--yes").stderr
    assert "autoMemoryEnabled" not in (home / FILES["claude-code"]).read_text()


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
        ("codex", 'model = "x"\nkey = "hunter2\n', "line 2"),
        ("codex", 'mcp_servers = {other = {command = "hunter2"}}\n', "can't be edited"),
        ("codex", '[mcp_servers]\nmemvault = { command = "hunter2" }\n', "header of its own"),
        ("codex", '[mcp_servers]\nmemvault.command = "hunter2"\n', "header of its own"),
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


@pytest.mark.parametrize(
    ("name", "text", "key"),
    [
        (".cursor/mcp.json", None, "mcpServers"),
        (".gemini/settings.json", '{"theme": "x"}', "mcpServers"),
        (".vscode/mcp.json", None, "servers"),
        ("zed/settings.json", '{"vim_mode": true}', "context_servers"),
        ("opencode.json", '{"model": "x"}', "mcp"),
        ("mcp.json", '{"mcpServers": {"memvault": {"command":"uvx", "args": [ "memvault" ]}}}', "mcpServers"),
        (".codex/config.toml", None, "mcp_servers"),
        ("elsewhere.toml", '[mcp_servers.a]\ncommand = "x"\n', "mcp_servers"),
        (".hermes/config.yaml", "model: x\n", "mcp_servers"),
    ],
)
def test_an_mcp_client_gets_the_shape_that_it_reads(home, folder, name, text, key):
    if text:
        put(home, name, text)
    before = files(home)

    registry.install("mcp", folder, client_file=home / name)

    listed = (tomllib.loads if name.endswith(".toml") else yaml.safe_load)((home / name).read_text())
    server = listed[key]["memvault"]
    words = server["command"] if key == "mcp" else [server["command"], *server["args"]]
    assert words == [sys.executable, "-P", "-m", "vault", "mcp", "--dir", str(folder)]
    assert server.get("type") == {"mcp": "local", "servers": "stdio"}.get(key)
    assert registry.installed() == [("mcp", folder)]
    registry.uninstall("mcp")
    assert files(home) == before


@pytest.mark.parametrize(
    ("name", "text"),
    [("new.toml", None), ("a.txt", None), ("package.json", '{"name": "x"}'), (".claude/settings.json", None)],
)
def test_a_file_that_no_client_reads_for_servers_is_refused(home, folder, name, text):
    if text:
        put(home, name, text)
    before = files(home)

    with pytest.raises(InvalidInput, match="nothing was written"):
        registry.install("mcp", folder, client_file=home / name)

    assert files(home) == before


def test_what_codex_and_the_user_add_to_its_settings_survives_both_commands(home, folder, tmp_path):
    config = home / FILES["codex"]
    registry.install("codex", tmp_path)
    theirs = '\n# Trusted\n[projects."/a"]\ntrust_level = "trusted"\n'
    ours = config.read_text().replace('"approve"', '"prompt"') + '\n[mcp_servers.memvault.env]\nA = "b"\n'
    config.write_text(ours + theirs)

    registry.install("codex", folder)
    server = tomllib.loads(config.read_text())["mcp_servers"]["memvault"]
    registry.uninstall("codex")

    assert (server["args"][-1], server["env"]) == (str(folder), {"A": "b"})
    assert server["default_tools_approval_mode"] == "prompt"
    assert config.read_text().strip() == theirs.strip()


def test_without_a_name_each_agent_on_the_machine_is_offered(home, folder, monkeypatch):
    monkeypatch.setenv("PATH", own_path(home))
    assert "Found no agent" in memvault("install", check=False).stderr
    put(home, FILES["hermes"], "memory: off\n")
    put(home, FILES["codex"], 'model = "x"\n')
    before = files(home)

    offered = memvault("install", "--dir", folder).stdout
    assert files(home) == before
    accepted = memvault("install", "--dir", folder, "--yes", check=False)

    assert re.findall(r"memvault install (\S+)", offered) == ["hermes", "codex"]
    assert "400,000 tokens a day" in accepted.stdout
    assert (accepted.returncode, "Not installed in hermes" in accepted.stderr) == (1, True)
    assert registry.installed() == [("codex", folder)]


@pytest.mark.parametrize("text", ['{"model": "x"}', '{"autoMemoryEnabled": true}'])
def test_claude_codes_auto_memory_is_imported_and_off_until_uninstall(home, folder, vault, text):
    settings = home / FILES["claude-code"]
    put(home, FILES["claude-code"], text)
    put(home, ".claude/projects/-shop/memory/tea.md", "---\nname: Tea\ntype: user\n---\nDrinks oolong\n")

    offered = memvault("install", "claude-code", "--dir", folder).stdout
    assert "memvault install claude-code --yes" in offered
    assert (vault.entries(), json.loads(settings.read_bytes()).get("autoMemoryEnabled", True)) == ([], True)

    memvault("install", "claude-code", "--dir", folder, "--yes")
    assert [entry.text for entry in vault.entries()] == ["Drinks oolong"]
    assert json.loads(settings.read_bytes())["autoMemoryEnabled"] is False

    registry.uninstall("claude-code")
    assert settings.read_text() == text


def test_the_hooks_of_version_0_1_are_named_by_doctor_and_replaced_by_install(home, folder, vault):
    words = [sys.executable, "-P", "-m", "vault.hosts.claude_code.hook", str(folder)]
    group = [{"hooks": [{"type": "command", "command": shlex.join(words), "timeout": 20}]}]
    hooks = dict.fromkeys(("SessionStart", "UserPromptSubmit", "Stop"), group)
    put(home, FILES["claude-code"], json.dumps({"hooks": hooks}))
    assert "earlier version. Run: memvault install claude-code" in registry.checks(vault)[0].detail

    registry.install("claude-code", folder)

    assert "claude_code.hook" not in (home / FILES["claude-code"]).read_text()
    assert registry.checks(vault)[0].level == "ok"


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
