"""Which process started this one on Windows, and with what command. Hooks load it, so it imports little."""

import ctypes
import os
import sys

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from typing import Any

assert sys.platform == "win32"

# ruff: noqa: PTH119 - pathlib is slow to import

_SHELLS = ("cmd.exe", "powershell.exe", "pwsh.exe", "bash.exe", "sh.exe")
_MOST_IN_BETWEEN = 5
_QUERY_LIMITED_INFORMATION = 0x1000
_BASICS, _COMMAND_LINE = 0, 60  # what NtQueryInformationProcess can be asked for


def agent_id() -> int:
    """The process that started this one, past any shell and a virtual environment's launcher."""
    process = os.getppid()
    launchers = (os.path.basename(sys.executable).lower(),) if sys.prefix != sys.base_prefix else ()
    for _ in range(_MOST_IN_BETWEEN):
        program, parent = _program_and_parent(process)
        if os.path.basename(program).lower() not in (*_SHELLS, *launchers):
            break
        process, launchers = parent, ()
    return process


def command_of(process: int) -> tuple[str, list[str]]:
    """A process's program, and its command line cut at spaces and without quotes. Empty if Windows won't tell."""
    answer = (ctypes.c_wchar_p * 2**14)()  # a UNICODE_STRING, whose second half points at the text behind it
    program = _ask(process, _COMMAND_LINE, answer)
    return program, (answer[1] or "").replace('"', "").split()


def _program_and_parent(process: int) -> tuple[str, int]:
    basics = (ctypes.c_size_t * 6)()  # PROCESS_BASIC_INFORMATION, which ends with the parent
    return _ask(process, _BASICS, basics), basics[-1]


def _ask(process: int, subject: int, answer: "ctypes.Array[Any]") -> str:
    """Fill in an answer about a process, and give its program's path."""
    kernel = ctypes.WinDLL("kernel32")
    kernel.OpenProcess.restype = ctypes.c_void_p
    handle = ctypes.c_void_p(kernel.OpenProcess(_QUERY_LIMITED_INFORMATION, False, process))
    path, length = ctypes.create_unicode_buffer(2**15), ctypes.c_ulong(2**15)
    kernel.QueryFullProcessImageNameW(handle, 0, path, ctypes.byref(length))
    ctypes.WinDLL("ntdll").NtQueryInformationProcess(handle, subject, answer, ctypes.sizeof(answer), None)
    kernel.CloseHandle(handle)
    return path.value
