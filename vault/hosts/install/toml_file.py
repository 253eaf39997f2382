"""Editing another program's TOML settings in place: comments, order and layout stay."""

import copy
import re
import tomllib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from vault.errors import UnreadableFile
from vault.hosts.install.config_file import Keys, value_at
from vault.system.atomic import write_atomically

_BOM = "\ufeff"
_OURS = "# added by memvault"


class TomlFile:
    """Like `ConfigFile`, for tables of our own: each edit is read back, and refused if it changed anything else."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            saved = path.read_bytes().decode() if path.exists() else ""
            self._bom = _BOM if saved.startswith(_BOM) else ""
            self._saved = self._text = saved.removeprefix(_BOM)
            self.data = tomllib.loads(self._text)
        except (OSError, ValueError, RecursionError) as error:
            raise self._refusal(
                "it is not UTF-8" if isinstance(error, UnicodeError) else str(error)
            ) from None
        self._newline = "\r\n" if "\r\n" in saved else "\n"

    def get(self, *keys: str | int) -> Any:
        """The value under these keys, or `None`."""
        return value_at(self.data, *keys)

    def set(self, keys: Keys, value: Any) -> None:
        """Set a value in a table. A table that is missing goes at the end of the file."""
        import tomlkit

        *above, key = map(str, keys)
        if self.get(*keys) == value:
            return
        if self.get(*above) is None:
            header = f"\n[{'.'.join(above)}]\n".replace("\n", self._newline)
            self._take(self._text + header, lambda data: _table(data, above))
        start, end = self._lines_of(above)
        table = tomlkit.parse(self._text[start:end])
        _table(table, above)[key] = value
        lines = re.sub("\r?\n", self._newline, tomlkit.dumps(table))
        self._take(
            self._text[:start] + lines + self._text[end:],
            lambda data: _table(data, above).update({key: value}),
        )

    def remove(self, keys: Keys) -> None:
        """Remove a table, and the tables below it."""
        *above, key = names = list(map(str, keys))
        text = self._text
        for start, end in reversed(self._tables(names, r"(\.[^\n]*?)?")):
            before, after = text[:start], text[end:]
            # The line end that `set` put before the table goes too, unless it alone ends a line.
            is_spare = before.endswith(self._newline * 2) or not after
            text = (before.removesuffix(self._newline) if is_spare else before) + after
        is_last = len(self.get(*above)) == 1 and not self._tables(above)
        self._take(text, lambda data: data.pop(above[0]) if is_last else _table(data, above).pop(key))

    def add_default(self, key: str, number: int) -> None:
        """Set a key at the top, marked as ours, unless the user has set it."""
        if key not in self.data:
            self._take(
                f"{key} = {number}  {_OURS}{self._newline}{self._text}", lambda d: d.update({key: number})
            )

    def remove_default(self, key: str) -> None:
        """Take back `add_default`."""
        if line := re.search(rf"^{key} = \d+ +{_OURS}\r?\n", self._text, re.M):
            self._take(self._text[: line.start()] + self._text[line.end() :], lambda data: data.pop(key))

    def save(self) -> None:
        """Write the file if it changed. One that is left with nothing in it is deleted."""
        if self._text == self._saved:
            return
        if self._text or self.path.is_symlink():
            write_atomically(self.path, (self._bom + self._text).encode())
        else:
            self.path.unlink(missing_ok=True)

    def _tables(self, names: list[str], below: str = "") -> list[tuple[int, int]]:
        """Where each such table is, from its header to its last value. Comments after that are the next one's."""
        header = r"\.".join(f'"?{re.escape(name)}"?' for name in names)
        table = rf"^\[{header}{below}\][^\n]*\n?(?:(?:[ \t]*(?:#[^\n]*)?\r?\n)*[ \t]*[^\s#\[][^\n]*\n?)*"
        return [found.span() for found in re.finditer(table, self._text, re.M)]

    def _lines_of(self, names: list[str]) -> tuple[int, int]:
        for start, end in self._tables(names):
            with suppress(tomllib.TOMLDecodeError):
                tomllib.loads(self._text[start:end])
                return start, end
        raise self._refusal(f"`{'.'.join(names)}` is not a table of its own")

    def _take(self, text: str, change: Callable[[dict[str, Any]], object]) -> None:
        expected = copy.deepcopy(self.data)
        with suppress(tomllib.TOMLDecodeError):
            data = tomllib.loads(text)
            change(expected)
            if data == expected:
                self._text, self.data = text, data
                return
        raise self._refusal("its layout can't be edited without changing other settings")

    def _refusal(self, cause: str) -> UnreadableFile:
        return UnreadableFile(f"Can't use {self.path}: {cause}. It is left as it is.")


def _table(data: Any, names: list[str]) -> Any:
    for name in names:
        data = data.setdefault(name, {})
    return data
