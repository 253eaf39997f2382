"""A folder of files that only save time: any of them may be missing, damaged or unwritable."""

import zlib
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from vault.errors import WriteFailed
from vault.system.atomic import TEMP_GLOB, write_atomically

_Record = TypeVar("_Record", bound=msgspec.Struct)


class CacheFolder:
    """Checksummed MessagePack files, each replaced whole, so processes share them without a lock."""

    def __init__(self, path: Path | None, *, read_only: bool = False) -> None:
        self._path = path
        self._read_only = read_only

    def names(self, pattern: str) -> list[str]:
        """The files that match a glob pattern."""
        try:
            return sorted(file.name for file in self._path.glob(pattern)) if self._path else []
        except OSError:
            return []

    def stamp(self, name: str) -> tuple[int, ...]:
        """A value that changes whenever the file does; empty if there is no file."""
        with suppress(OSError):
            if self._path:
                status = (self._path / name).stat()
                return status.st_ino, status.st_mtime_ns, status.st_size
        return ()

    def read(self, name: str, kind: type[_Record]) -> _Record | None:
        """A file's record, or None unless it is there and whole."""
        with suppress(OSError, msgspec.DecodeError):
            if self._path and (self._path / name).is_file():
                data = memoryview((self._path / name).read_bytes())
                if data[:4] == _checksum(data[4:]):
                    return msgspec.msgpack.decode(data[4:], type=kind)
        return None

    def write(self, name: str, record: msgspec.Struct) -> None:
        """Store a record, if that is possible."""
        if self._path is None or self._read_only:
            return
        data = msgspec.msgpack.encode(record)
        with suppress(OSError):
            # A cloned vault could hold a link here that leads to any file of the user's.
            if (self._path / name).is_symlink():
                self._discard(name)
            write_atomically(self._path / name, _checksum(data) + data, durable=False)

    def erase(self, names: list[str]) -> None:
        """Delete these files and any half-written one, or say which can't be."""
        for name in (*names, *self.names(TEMP_GLOB)):
            try:
                self._discard(name)
            except OSError as error:
                raise WriteFailed(
                    f"Can't erase {error.filename}: {error.strerror}. Delete it by hand."
                ) from None

    def _discard(self, name: str) -> None:
        if self._path:
            (self._path / name).unlink(missing_ok=True)


def _checksum(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data).to_bytes(4)
