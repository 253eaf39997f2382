"""The terminal and the user's editor, where Windows differs."""

import os
import sys
from typing import TextIO


def unmask_null_device(stream: TextIO | None) -> None:
    """Windows calls NUL a terminal, so that a scheduled command would ask questions. Only a console is one."""
    if sys.platform == "win32" and stream and stream.isatty():
        import ctypes
        import msvcrt

        handle = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
        if not ctypes.WinDLL("kernel32").GetConsoleMode(handle, ctypes.byref(ctypes.c_ulong())):
            vars(stream)["isatty"] = lambda: False


def editor() -> str | None:
    """The user's editor, quoted for click, which would take a Windows path's backslashes for escapes."""
    line = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if line and sys.platform == "win32":
        import shlex
        import shutil

        # A path with spaces is often set without quotes, and `code` is `code.cmd`, which only a shell would find.
        program, *options = (
            [line] if shutil.which(line) else [word.strip('"') for word in shlex.split(line, posix=False)]
        )
        return shlex.join([shutil.which(program) or program, *options])
    return line or None
