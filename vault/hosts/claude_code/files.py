"""Where Claude Code keeps its files, and which of them it puts before the model by itself."""

import os
import re
from contextlib import suppress
from pathlib import Path

from vault.hosts.install.common import folder_from

_OWN_NAMES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_FALLBACK_NAMES = ("AGENTS.md", ".claude/AGENTS.md")
_IMPORT_HOPS = 4
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.S)
_IMPORT = re.compile(r"(?<!\S)@(\S+)")
_ONLY_FOR_SOME_PATHS = re.compile(r"---\n(?:(?!---).*\n)*?paths:")


def claude_home() -> Path:
    """Claude Code's folder, which need not exist."""
    return folder_from("CLAUDE_CONFIG_DIR", Path.home() / ".claude")


def state_path() -> Path:
    """The file in which Claude Code keeps its login, its projects and the user's MCP servers."""
    return folder_from("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"


def loaded_files(workspace: Path) -> list[Path]:
    """The instructions that a session starts with: the user's, those here and above, and what they import."""
    users, folders = claude_home() / "CLAUDE.md", [workspace, *workspace.parents]

    def existing(names: tuple[str, ...]) -> list[Path]:
        paths = (folder / name for folder in folders for name in names)
        return [path for path in paths if path != users and os.path.isfile(path)]  # noqa: PTH113 - never raises

    found = [users, *(existing(_OWN_NAMES) or existing(_FALLBACK_NAMES))]
    for home in dict.fromkeys([claude_home(), *(folder / ".claude" for folder in folders)]):
        with suppress(OSError):
            found += [
                rule for rule in home.glob("rules/**/*.md") if not _ONLY_FOR_SOME_PATHS.match(_text(rule))
            ]
    newest = found
    for _ in range(_IMPORT_HOPS):
        newest = [
            path for path in dict.fromkeys(p for file in newest for p in _imports(file)) if path not in found
        ]
        found = found + newest
    return found


def _imports(file: Path) -> list[Path]:
    names = _IMPORT.findall(_CODE.sub("", _text(file)))
    return [Path(os.path.normpath(file.parent / os.path.expanduser(name))) for name in names]  # noqa: PTH111 - never raises


def _text(file: Path) -> str:
    with suppress(OSError, ValueError):
        if file.suffix == ".md" and file.is_file():
            return file.read_text("utf-8-sig", "replace")
    return ""
