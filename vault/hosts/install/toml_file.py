"""Editing another program's TOML settings in place: comments, order and layout stay."""

import tomllib
from contextlib import suppress
from typing import Any

from vault.hosts.install.config_file import KeyPath, SettingsFile
from vault.hosts.runtime.loose_json import value_at

_OURS = "# added by memvault"


class TomlFile(SettingsFile):
    """tomlkit is given one section at a time, since in a whole file it moves tables that are out of order."""

    def source(self, keys: KeyPath) -> str:
        """An existing value, as it is typed."""
        import tomlkit

        sections, at = self._section_of(keys[:-1])
        return str(_table(tomlkit.parse(sections[at]), keys[:-1]).item(keys[-1]).as_string())

    def retype(self, keys: KeyPath, source: str) -> None:
        """Put this text, which has been read by `source`, in the place of an existing value."""
        import tomlkit

        self._put(keys, tomlkit.value(source), tomllib.loads(f"value = {source}")["value"])

    def set(self, keys: KeyPath, value: Any) -> None:
        """Set a value in a table. A table that is missing goes at the end of the file."""
        if self.get(*keys[:-1]) is None:
            header = f"\n[{'.'.join(map(str, keys[:-1]))}]\n".replace("\n", self._newline)
            expected = self._copy()
            _table(expected, keys[:-1])
            self._take(self._text + header, expected)
        if self.get(*keys) != value:
            self._put(keys, value, value)

    def remove(self, keys: KeyPath) -> None:
        """Remove a value, or a table with the tables below it."""
        *above, key = keys
        sections = _sections(self._text)
        kept = [section for section in sections if not _is_within(section, keys)]
        if kept == sections:
            self._put(keys, None, None)
            return
        first = next(at for at, section in enumerate(sections) if _is_within(section, keys))
        before, after = "".join(kept[:first]), "".join(kept[first:])
        # The line end that `set` put before the table goes too, unless it alone ends a line.
        is_spare = before.endswith(self._newline * 2) or not after
        text, expected = (before.removesuffix(self._newline) if is_spare else before) + after, self._copy()
        del value_at(expected, *above)[key]
        if not value_at(expected, *above) and above[0] not in self._parse(text):
            del expected[above[0]]
        self._take(text, expected)

    def add_default(self, key: str, number: int) -> None:
        """Set a key at the top, marked as ours, unless the user has set it."""
        if key not in self.data:
            self._take(self._default_line(key, number) + self._text, self._with([key], number))

    def remove_default(self, key: str) -> None:
        """Take back `add_default`."""
        if (line := self._default_line(key, self.get(key))) in self._text:
            others = {name: value for name, value in self.data.items() if name != key}
            self._take(self._text.replace(line, "", 1), others)

    def _default_line(self, key: str, number: int) -> str:
        return f"{key} = {number}  {_OURS}{self._newline}"

    def _parse(self, text: str) -> Any:
        return tomllib.loads(text)

    def _put(self, keys: KeyPath, item: Any, value: Any) -> None:
        """Give a key an item, which should read as `value`. TOML has no `None`, so that removes the key."""
        import tomlkit

        sections, at = self._section_of(keys[:-1])
        # A file's last line may have no end. It is left without one, so that this edit can be taken back.
        has_end = sections[at].endswith("\n")
        document = tomlkit.parse(sections[at].replace("\r\n", "\n") + "\n" * (not has_end))
        expected = self._copy()
        for table, new in ((_table(document, keys[:-1]), item), (_table(expected, keys[:-1]), value)):
            if new is None:
                del table[keys[-1]]
            else:
                table[keys[-1]] = new
        text = tomlkit.dumps(document).replace("\r\n", "\n")
        sections[at] = (text if has_end else text.removesuffix("\n")).replace("\n", self._newline)
        self._take("".join(sections), expected)

    def _section_of(self, table: KeyPath) -> tuple[list[str], int]:
        """The sections, and which of them has this table's own values."""
        sections = _sections(self._text)
        headers: list[KeyPath] = list(map(_header, sections))
        if list(table) not in headers:
            raise self._refusal(f"`{'.'.join(map(str, table))}` is not a table with a header of its own")
        return sections, headers.index(list(table))


def _sections(text: str) -> list[str]:
    """A text in pieces: each table from its header to its last value, and what lies between them."""
    tables: list[list[str]] = [[]]
    for line in text.splitlines(keepends=True):
        # Within a list or a string, such a line is no header, and what precedes it does not parse.
        if line.lstrip().startswith("[") and _read("".join(tables[-1])) is not None:
            tables.append([])
        tables[-1].append(line)
    sections: list[str] = []
    for lines in tables:
        end = max((n for n, line in enumerate(lines, 1) if line.strip()[:1] not in ("", "#")), default=0)
        body, after = "".join(lines[:end]), "".join(lines[end:])
        sections += filter(None, (body, after))
    return sections


def _header(section: str) -> list[str]:
    """The keys that a section's header names."""
    names: list[str] = []
    level = _read(section.splitlines()[0]) if section.lstrip().startswith("[") else None
    while isinstance(level, dict) and level:
        [(name, level)] = level.items()
        names.append(name)
    return names


def _is_within(section: str, table: KeyPath) -> bool:
    return _header(section)[: len(table)] == list(table)


def _read(text: str) -> dict[str, Any] | None:
    with suppress(tomllib.TOMLDecodeError):
        return tomllib.loads(text)
    return None


def _table(data: Any, keys: KeyPath) -> Any:
    for key in keys:
        data = data.setdefault(key, {})
    return data
