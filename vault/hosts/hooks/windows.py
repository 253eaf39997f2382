"""How a hook finds its session's listener on Windows, where Python has no Unix sockets.

The listener takes a loopback port, and leaves in the user's own profile a file with the port and two secrets.
Any user can reach a port, so the hook says one secret first, and says no more unless the other comes back.
"""

import _socket
import ctypes
import os
import sys

assert sys.platform == "win32"

# ruff: noqa: PTH111, PTH118, PTH119, PTH107, PTH123 - a hook does without pathlib, which is slow to import

FOLDER = os.path.join(os.path.expanduser("~"), "AppData", "Local", "memvault", "hooks")
LOOPBACK = "127.0.0.1"
_SHELLS = ("cmd.exe", "powershell.exe", "pwsh.exe", "bash.exe", "sh.exe")
_MOST_IN_BETWEEN = 5
_QUERY_LIMITED_INFORMATION = 0x1000


def agent_id() -> int:
    """The process that started this one, past any shell and a virtual environment's launcher."""
    process = os.getppid()
    launchers = (os.path.basename(sys.executable).lower(),) if sys.prefix != sys.base_prefix else ()
    for _ in range(_MOST_IN_BETWEEN):
        program, parent = _program_and_parent(process)
        if program not in (*_SHELLS, *launchers):
            break
        process, launchers = parent, ()
    return process


def connect(path: str, timeout: float) -> tuple[_socket.socket, bytes]:
    """A connection to the listener that left this file, and the greeting by which to know it."""
    if is_cleared_away(path):
        raise ConnectionRefusedError  # which Windows itself would take two seconds to say
    with open(path, "rb") as file:
        port, _, secrets = file.read().partition(b" ")
    knock, _, greeting = secrets.partition(b" ")
    if not greeting:
        raise ConnectionRefusedError  # it is still starting
    connection = _socket.socket()
    connection.settimeout(timeout)
    connection.connect((LOOPBACK, int(port)))
    connection.sendall(knock)
    return connection, greeting


def is_cleared_away(path: str) -> bool:
    """Delete a listener's file if it has ended. One that lives keeps its file open, and Windows then refuses."""
    try:
        os.remove(path)
    except PermissionError:
        return False
    except FileNotFoundError:
        pass
    return True


def _program_and_parent(process: int) -> tuple[str, int]:
    """A process's file name in lower case, and its parent. The name is empty if Windows won't tell."""
    kernel = ctypes.WinDLL("kernel32")
    kernel.OpenProcess.restype = ctypes.c_void_p
    handle = ctypes.c_void_p(kernel.OpenProcess(_QUERY_LIMITED_INFORMATION, False, process))
    path, length = ctypes.create_unicode_buffer(2**15), ctypes.c_ulong(2**15)
    basics = (ctypes.c_size_t * 6)()  # PROCESS_BASIC_INFORMATION, which ends with the parent
    kernel.QueryFullProcessImageNameW(handle, 0, path, ctypes.byref(length))
    ctypes.WinDLL("ntdll").NtQueryInformationProcess(handle, 0, basics, ctypes.sizeof(basics), None)
    kernel.CloseHandle(handle)
    return os.path.basename(path.value).lower(), basics[-1]
