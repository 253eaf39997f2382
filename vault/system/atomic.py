"""Replacing a file so that a reader, or a crash, finds the old one or the new one whole."""

import errno
import os
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

TEMP_GLOB = ".memvault-*.tmp"
_RETRY_PAUSES = (0.01, 0.05, 0.1, 0.25, 0.5)


def write_atomically(path: Path, data: bytes, *, durable: bool = True) -> None:
    """Replace `path`, or the file that it links to, keeping its mode. A new file is private."""
    target = path.resolve()
    original = None
    with suppress(FileNotFoundError):
        original = target.stat()
    temp = stage(target, data, original, durable=durable)
    try:
        rename(temp, target)
    finally:
        temp.unlink(missing_ok=True)
    if durable:
        sync_folder(target.parent)


def stage(target: Path, data: bytes, original: os.stat_result | None, *, durable: bool = True) -> Path:
    """Write `data` to a temporary file beside `target`, ready to take its place with the `original` mode."""
    make_private_folder(target.parent)
    temp = target.with_name(TEMP_GLOB.replace("*", os.urandom(6).hex()))
    try:
        with open(temp, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
            file.flush()
            if original:
                _copy_permissions(original, temp)
            if durable:
                os.fsync(file.fileno())
    except OSError:
        temp.unlink(missing_ok=True)
        raise
    return temp


def rename(source: Path, target: Path, still_wanted: Callable[[], bool] = lambda: True) -> bool:
    """Rename over `target` if that is still wanted, waiting out moments in which Windows has it open."""
    for pause in (*_RETRY_PAUSES, None):
        if not still_wanted():
            return False
        try:
            source.replace(target)
        except PermissionError:
            if pause is None:
                raise
            time.sleep(pause)
        else:
            break
    return True


def sync_folder(folder: Path) -> None:
    """Make a rename in `folder` survive a power cut. Windows has no such call, and journals it itself."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
            if sys.platform == "darwin":  # whose fsync stops at the drive's own cache
                import fcntl

                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
        except OSError as error:
            # These are how a network share says that it has no such call either.
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):
                raise
        finally:
            os.close(descriptor)


def make_private_folder(folder: Path) -> None:
    """Create `folder`, and any missing above it, for the user alone."""
    if not folder.is_dir():
        if folder.parent != folder:
            make_private_folder(folder.parent)
        folder.mkdir(0o700, exist_ok=True)


def _copy_permissions(original: os.stat_result, temp: Path) -> None:
    with suppress(PermissionError):  # memory sticks and some network shares have no modes to keep
        temp.chmod(stat.S_IMODE(original.st_mode))
        # One `sudo memvault add` must not lock the user out of their own file.
        if sys.platform != "win32" and os.geteuid() == 0:
            os.chown(temp, original.st_uid, original.st_gid)
