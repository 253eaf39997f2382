"""What changes when the folder is also Hermes Agent's: its size limits."""

from contextlib import suppress
from pathlib import Path

import msgspec

from vault.entries.entry import Entry
from vault.entries.location import MEMORY, OVERFLOW, USER
from vault.store.disk.folder import Folder
from vault.store.format.markdown import hermes_form
from vault.text.saved import decode

# Hermes refuses any change to a full file, so the rest is left for its own use.
USABLE_SHARE = 0.85
_SEPARATOR = "\n§\n"
_LIMITS = {MEMORY: ("memory_char_limit", 2200), USER: ("user_char_limit", 1375)}


class Fill(msgspec.Struct, frozen=True):
    """How full one of Hermes's files is, in characters."""

    used: int
    limit: int


def hermes_fill(folder: Folder) -> dict[str, Fill]:
    """How full each of Hermes's two files is; empty if the folder is not shared with it."""
    return {name: Fill(_length(folder, name), limit) for name, limit in _limits(folder.root).items()}


def hermes_home(folder: Path) -> Path | None:
    """The home of the Hermes whose `memories` folder this is, if it is one."""
    for candidate in (folder, folder.resolve()):
        signs = ("config.yaml", "state.db", "SOUL.md")
        if candidate.name == "memories" and any((candidate.parent / sign).exists() for sign in signs):
            return candidate.parent
    return None


def _limits(folder: Path) -> dict[str, int]:
    if not (home := hermes_home(folder)):
        return {}
    configured = _memory_settings(home / "config.yaml")
    return {name: _number(configured.get(key), default) for name, (key, default) in _LIMITS.items()}


def _length(folder: Folder, name: str) -> int:
    """A file's length as Hermes counts it; 0 if it can't be read, which a write then reports."""
    with suppress(ValueError):
        return len(hermes_form(decode(folder.snapshot(name).data or b"")[0]))
    return 0


class HermesRoom:
    """Tracks how full Hermes's files get as the edits of one change are made."""

    def __init__(self, folder: Folder) -> None:
        fills = hermes_fill(folder)
        self.limits = {name: fill.limit for name, fill in fills.items()}
        # Counting a separator after every entry, the last included, makes each entry cost the same.
        self._used = {name: fill.used and fill.used + len(_SEPARATOR) for name, fill in fills.items()}

    def place(self, before: Entry | None, after: Entry | None) -> str:
        """Count an edit, and name the file for `after`: its own, or the overflow if it doesn't fit."""
        if before and before.file in self._used:
            self._used[before.file] -= len(before.text) + len(_SEPARATOR)
        if after is None or after.file not in self._used:
            return after.file if after else ""
        grows = not before or before.file != after.file or len(after.text) > len(before.text)
        if grows and self._used[after.file] + len(after.text) > USABLE_SHARE * self.limits[after.file]:
            return after.file + OVERFLOW
        self._used[after.file] += len(after.text) + len(_SEPARATOR)
        return after.file


def _memory_settings(path: Path) -> dict[str, object]:
    import yaml

    try:
        config = yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    except (OSError, ValueError, yaml.YAMLError):
        return {}  # Hermes too falls back on its defaults
    settings = config.get("memory") if isinstance(config, dict) else None
    return settings if isinstance(settings, dict) else {}


def _number(value: object, default: int) -> int:
    return int(str(value)) if str(value).isdecimal() else default
