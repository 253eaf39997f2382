"""Where Codex keeps its files, and which of them it puts before the model by itself."""

import os
from contextlib import suppress
from pathlib import Path

from vault.hosts.install.common import folder_from

_NAMES = ("AGENTS.override.md", "AGENTS.md")
_PROJECT_BYTES = 2**15


def codex_home() -> Path:
    """Codex's folder, which need not exist."""
    return folder_from("CODEX_HOME", Path.home() / ".codex")


def config_path() -> Path:
    """Codex's settings file."""
    return codex_home() / "config.toml"


def loaded_files(workspace: Path) -> list[Path]:
    """The instructions that a session has whole: the user's, and those from the repository's root down to here."""
    folders = [workspace, *workspace.parents]
    root = next((n for n, folder in enumerate(folders) if os.path.exists(folder / ".git")), 0)  # noqa: PTH110 - never raises
    found, room = list(_instructions(codex_home())), _PROJECT_BYTES
    for folder in folders[root::-1]:
        for path, size in _instructions(folder).items():
            room -= size
            found += [path] if room >= 0 else []
    return found


def _instructions(folder: Path) -> dict[Path, int]:
    """A folder's one file of instructions, if it has one, with its size."""
    for name in _NAMES:
        with suppress(OSError):
            return {folder / name: (folder / name).stat().st_size}
    return {}
