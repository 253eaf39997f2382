"""The cues that a model gave linked entries. They are kept on this machine, as the files are not ours."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from vault.entries.entry import Entry
from vault.errors import WriteFailed
from vault.projects import paths
from vault.system.atomic import write_atomically


class _Description(msgspec.Struct, frozen=True, omit_defaults=True):
    """The fields of `Entry` that a model gives."""

    cues: tuple[str, ...] = ()
    described: str = ""
    rule: bool = False
    subject: str = ""
    personal: bool | None = None


class Descriptions:
    """A file that maps linked entries' ids to their cues. An id stands for one text, so none goes stale."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._known: dict[str, _Description] = {}
        self._version: tuple[int, ...] = ()

    def refresh(self) -> bool:
        """Take in what was written since; gives back whether anything was."""
        with suppress(OSError, msgspec.DecodeError):
            if self._version != (version := paths.stamp(self._path)):
                self._version = version
                self._known = msgspec.json.decode(self._path.read_bytes(), type=dict[str, _Description])
                return True
        return False

    def applied(self, entry: Entry) -> Entry:
        """The entry with its cues, if it has any."""
        return replace(entry, **asdict(found)) if (found := self._known.get(entry.id)) else entry

    def write(self, fields: Mapping[str, Mapping[str, Any]], is_kept: Callable[[str], bool]) -> None:
        """Keep these entries' fields, and drop those of the ids that `is_kept` turns down."""
        self.refresh()
        every = self._known | msgspec.convert(fields, dict[str, _Description])
        if (kept := {name: value for name, value in every.items() if is_kept(name)}) != self._known:
            try:
                write_atomically(self._path, msgspec.json.encode(kept))
            except OSError as error:
                raise WriteFailed(f"Can't write {self._path}: {error.strerror}.") from None
            self._version = ()
