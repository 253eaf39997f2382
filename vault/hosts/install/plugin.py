"""Copying a plugin into its host. It is a copy, so that the host still starts if memvault is removed."""

import json
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vault.errors import InvalidInput
from vault.hosts.install.common import Pin
from vault.hosts.install.config_file import ConfigFile
from vault.system.atomic import write_atomically

_PINNED = "memvault.json"


@dataclass(frozen=True)
class Plugin:
    """The files and folders that are `shipped`, and the folder in a host's `home` that gets their files."""

    home: Path
    name: str  # the folder's path from `home`
    shipped: tuple[Path, ...]
    mark: str = _PINNED  # a file by which our copy is told from a plugin of the user's

    @property
    def folder(self) -> Path:
        """Where the copy is."""
        return self.home / self.name

    @property
    def pinned(self) -> ConfigFile:
        """What `install` has told the copy."""
        return ConfigFile(self.folder / _PINNED)

    def install(self, vault: Path, **notes: Any) -> list[str]:
        """Copy the files, and pin the vault and this interpreter. Gives lines to print."""
        from vault.tools import GUIDANCE, definitions

        lines = [] if self._is_ours() else put_aside(self.folder, self.home)
        # Hosts ask for the tools as they start, and should not have to wait for them.
        pinned = {"python": sys.executable, "dir": str(vault), "guidance": GUIDANCE, "tools": definitions()}
        write_atomically(self.folder / _PINNED, json.dumps(pinned | notes, indent=2).encode())
        for path in self._differing():
            write_atomically(self.folder / path.name, path.read_bytes())
        return lines

    def uninstall(self) -> bool:
        """Delete the copy, and bring back what it replaced; whether there was one."""
        if was_there := self._is_ours():
            shutil.rmtree(self.folder)
        bring_back(self.folder, self.home)
        return was_there

    def faults(self) -> tuple[str, ...]:
        """A line if the copy is not what this version ships."""
        from vault.tools import definitions

        is_current = not self._differing() and self.pinned.get("tools") == definitions()
        return () if is_current else (f"the plugin in {self.folder} is missing or out of date",)

    def pins(self, *faults: str) -> list[Pin]:
        """What the copy was told, if it is there, with these faults and its own."""
        if not (told := self.pinned).data:
            return []
        return [Pin(Path(str(told.get("dir"))), str(told.get("python")), told.path, self.faults() + faults)]

    def _is_ours(self) -> bool:
        return any((self.folder / name).exists() for name in (self.mark, _PINNED))

    def _differing(self) -> list[Path]:
        paths = [path for one in self.shipped for path in (one.iterdir() if one.is_dir() else [one])]
        copies = {path: self.folder / path.name for path in paths if path.is_file()}
        return [p for p, copy in copies.items() if not copy.exists() or copy.read_bytes() != p.read_bytes()]


def put_aside(path: Path, home: Path) -> list[str]:
    """Move a plugin of the user's, which has our name, to where the host won't load it. Gives lines to print."""
    aside = _aside(path, home)
    if not _is_there(path):
        return []
    if _is_there(aside):
        raise InvalidInput(f"{path} is not memvault's, and {aside} is taken: move one of them away.")
    path.rename(aside)
    return [f"Your own {path} waits in {aside} until you uninstall."]


def bring_back(path: Path, home: Path) -> None:
    """Take back `put_aside`."""
    if _is_there(aside := _aside(path, home)) and not _is_there(path):
        aside.rename(path)


def _aside(path: Path, home: Path) -> Path:
    return home / f"{path.name}.before-memvault"


def _is_there(path: Path) -> bool:
    return path.is_symlink() or path.exists()
