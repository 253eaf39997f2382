"""The latest sessions in which each host really loaded us, which `doctor` and the borrowing commands read.

They name a program to run, so they are kept with this machine's state and not in the vault.
"""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import msgspec

from vault.system.atomic import write_atomically
from vault.text.digest import text_digest

_KEPT = 30


class Loaded(msgspec.Struct, frozen=True):
    """One session."""

    session: str
    route: str = ""
    program: str = ""  # the host's, if that is known
    workspace: str = ""
    time: float = 0


@lru_cache(maxsize=_KEPT)
def note_loaded(host: str, session: str, route: str = "", program: str = "", workspace: str = "") -> None:
    """Record a session, once for each route that it takes. Each has a file, so that none needs a lock."""
    with suppress(OSError):
        path = _folder(host) / f"{text_digest(session)}.json"
        write_atomically(path, msgspec.json.encode(Loaded(session, route, program, workspace)), durable=False)
        for _, old in _files(host)[_KEPT:]:
            old.unlink()


def recent_sessions(host: str) -> list[Loaded]:
    """The latest first."""
    found = []
    for time, path in _files(host):
        with suppress(OSError, msgspec.MsgspecError):
            session = msgspec.json.decode(path.read_bytes(), type=Loaded)
            found.append(msgspec.structs.replace(session, time=time))
    return found


def _files(host: str) -> list[tuple[float, Path]]:
    found = []
    for path in _folder(host).glob("*.json"):
        with suppress(OSError):
            found.append((path.stat().st_mtime, path))
    return sorted(found, reverse=True)


def _folder(host: str) -> Path:
    from platformdirs import user_state_path

    return user_state_path("memvault", appauthor=False) / "sessions" / host
