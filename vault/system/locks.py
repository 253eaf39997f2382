"""The locks that let several processes, Hermes among them, share a folder."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vault.errors import WriteFailed

# Hermes blocks on its lock and takes it the moment it is free, so a slow poll would starve.
_POLL_SECONDS = 0.002


@contextmanager
def locked(path: Path, timeout: float) -> Iterator[None]:
    """Hold an exclusive lock that the system releases if the process dies. The file stays, as Hermes needs."""
    from filelock import FileLock, Timeout

    mode = -1 if path.exists() else 0o600
    lock = FileLock(path, timeout, mode, poll_interval=_POLL_SECONDS, preserve_lock_file=True)
    try:
        lock.acquire()
    except Timeout:
        raise WriteFailed(
            f"Another program has held {path} for {timeout:g} s, so nothing was changed. Try again, or end it."
        ) from None
    try:
        yield
    finally:
        lock.release()
