"""Putting a new file in place without overwriting a save that an editor makes at that very moment.

Editors take no lock. Comparing just before the rename leaves a window of microseconds, which a busy
vault does hit. Linux and macOS can exchange two names atomically, so there we look at what was displaced.
"""

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path

from vault.system.atomic import rename, sync_folder

_PIECE_BYTES = 2**16
_AT_FDCWD = -100
_EXCHANGE = 2  # RENAME_EXCHANGE on Linux, RENAME_SWAP on macOS
_NO_REPLACE = 4 if sys.platform == "darwin" else 1  # RENAME_EXCL, RENAME_NOREPLACE


def content(path: Path) -> bytes | None:
    """A file's bytes, or `None` if it is not there."""
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def holds(path: Path, expected: bytes | None) -> bool:
    """Whether a file has these bytes, or for `None` is missing. Pieces spare a large file a second copy."""
    try:
        with path.open("rb", buffering=0) as file:
            done = 0
            while expected and (piece := file.read(_PIECE_BYTES)):
                if not expected.startswith(piece, done):
                    return False
                done += len(piece)
            return expected is not None and done == len(expected) and not file.read(1)
    except FileNotFoundError:
        return expected is None


def swap_in(temp: Path, target: Path, expected: bytes | None) -> bool:
    """Durably replace `target` with `temp`, unless it no longer holds `expected`.

    What is left at `temp` afterwards is the caller's to clear away.
    """
    if not holds(target, expected):
        return False
    try:
        exchanged = _rename_with(_NO_REPLACE if expected is None else _EXCHANGE, temp, target)
    except (FileExistsError, FileNotFoundError):
        return False
    if not exchanged and not rename(temp, target, lambda: holds(target, expected)):
        return False
    sync_folder(target.parent)
    if exchanged and expected is not None and not holds(temp, expected):
        swap_back(temp, target)
        return False
    return True


def swap_back(temp: Path, target: Path) -> None:
    """Give a displaced save its name again."""
    exchanged = False
    with suppress(FileNotFoundError):
        exchanged = _rename_with(_EXCHANGE, temp, target)
    if not exchanged:
        rename(temp, target)
    sync_folder(target.parent)


def _rename_with(flag: int, source: Path, target: Path) -> bool:
    """Whether the system did the rename; an ordinary one is left to report any other trouble."""
    if sys.platform not in ("linux", "darwin"):
        return False
    import ctypes

    libc = ctypes.CDLL(None, use_errno=True)
    old, new = os.fsencode(source), os.fsencode(target)
    if hasattr(libc, "renameat2"):
        failed = libc.renameat2(_AT_FDCWD, old, _AT_FDCWD, new, flag)
    elif hasattr(libc, "renamex_np"):
        failed = libc.renamex_np(old, new, flag)
    else:
        return False
    if failed and (code := ctypes.get_errno()) in (errno.EEXIST, errno.ENOENT):
        raise OSError(code, os.strerror(code))
    return not failed
