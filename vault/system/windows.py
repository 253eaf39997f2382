"""Which process started this one on Windows, and with what command. Hooks load it, so it imports little."""

import ctypes
import os
import sys

assert sys.platform == "win32"

# ruff: noqa: PTH119 - pathlib is slow to import

_SHELLS = ("cmd.exe", "powershell.exe", "pwsh.exe", "bash.exe", "sh.exe")
_MOST_IN_BETWEEN = 5
_QUERY_LIMITED_INFORMATION, _READ_MEMORY = 0x1000, 0x10
_POINTER = ctypes.sizeof(ctypes.c_void_p)

_kernel = ctypes.WinDLL("kernel32")
_kernel.OpenProcess.restype = ctypes.c_void_p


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
    handle = _open(process, _QUERY_LIMITED_INFORMATION | _READ_MEMORY)

    def read(address: int, size: int = _POINTER) -> bytes:
        data = ctypes.create_string_buffer(size)
        _kernel.ReadProcessMemory(handle, ctypes.c_void_p(address), data, ctypes.c_size_t(size), None)
        return data.raw

    # The layouts are those of PEB and RTL_USER_PROCESS_PARAMETERS in winternl.h.
    parameters = int.from_bytes(read(_basics(handle)[1] + 4 * _POINTER), "little")
    line = parameters + 16 + 12 * _POINTER  # a UNICODE_STRING: its length in bytes, and later its address
    text = read(int.from_bytes(read(line + _POINTER), "little"), int.from_bytes(read(line, 2), "little"))
    _kernel.CloseHandle(handle)
    return _program_and_parent(process)[0], text.decode("utf-16-le", "replace").replace('"', "").split()


def _program_and_parent(process: int) -> tuple[str, int]:
    """The path is empty if Windows won't tell."""
    handle = _open(process, _QUERY_LIMITED_INFORMATION)
    path, length = ctypes.create_unicode_buffer(2**15), ctypes.c_ulong(2**15)
    _kernel.QueryFullProcessImageNameW(handle, 0, path, ctypes.byref(length))
    parent = _basics(handle)[-1]
    _kernel.CloseHandle(handle)
    return path.value, parent


def _open(process: int, rights: int) -> ctypes.c_void_p:
    return ctypes.c_void_p(_kernel.OpenProcess(rights, False, process))


def _basics(handle: ctypes.c_void_p) -> list[int]:
    """PROCESS_BASIC_INFORMATION, whose second field is the PEB's address, and whose last is the parent."""
    basics = (ctypes.c_size_t * 6)()
    ctypes.WinDLL("ntdll").NtQueryInformationProcess(handle, 0, basics, ctypes.sizeof(basics), None)
    return list(basics)
