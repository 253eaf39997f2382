"""The program that an agent runs for each hook. Its arguments are the host's name and the vault's folder.

A prompt or a tool waits for it, so it imports next to nothing unless the session has no listener.

The listener greets. The client then sends the length of its request, a line end, its variables, two NULs and the
event. The reply is one byte of status, the output, a NUL and the lines for standard error.
"""

import _socket  # `socket` takes as long to import as all the rest takes to run
import os
import stat
import sys
import zlib

if sys.platform == "win32":
    from vault.hosts.hooks import windows
    from vault.system.windows import agent_id

# ruff: noqa: PTH112, PTH123, PTH208, SIM105 - pathlib and contextlib are slow to import too

# Not TMPDIR: an agent may give its hooks and its MCP servers different variables, and a socket's path is short.
SOCKETS = "/tmp/memvault-{user}"
# A reply's status. After NOTED, the agent's other listeners get the event too.
ANSWERED, FAILED, NOTED = b"0", b"1", b"+"
GREETING = b"!"
# A file of this name, before a socket's, says that its server kept a hook waiting. The server removes it.
FROZEN = "frozen-"
_GREETING_SECONDS, _TOOL_SECONDS, _WAIT_SECONDS = 1.5, 3, 12


def socket_folder() -> str | None:
    """The folder of this user's sockets, if it is there and nobody else can enter or have replaced it."""
    if sys.platform == "win32":
        return windows.FOLDER if os.path.isdir(windows.FOLDER) else None
    folder = SOCKETS.format(user=os.geteuid())
    try:
        found = os.lstat(folder)
    except OSError:
        return None
    is_private = stat.S_ISDIR(found.st_mode) and found.st_uid == os.geteuid() and not found.st_mode & 0o077
    return folder if is_private else None


def socket_prefix(host: str, folder: str) -> str:
    """How a session's sockets are named. Its hooks and its MCP server are children of one process."""
    agent = os.getppid()
    if sys.platform == "win32":
        agent = agent_id()
    return f"{agent}-{zlib.crc32(os.fsencode(f'{host} {folder}')):08x}-"


def _connect(path: str) -> tuple[_socket.socket, bytes]:
    """A connection to a listener, and the greeting to expect."""
    if sys.platform == "win32":
        return windows.connect(path, _GREETING_SECONDS)
    connection = _socket.socket(_socket.AF_UNIX)
    connection.settimeout(_GREETING_SECONDS)
    connection.connect(path)
    return connection, GREETING


def _ask(sockets: str, name: str, event: bytes) -> bytes:
    """One listener's reply; empty if it gives none."""
    variables = b"\0".join(os.fsencode(f"{name}={value}") for name, value in os.environ.items())
    request = variables + b"\0\0" + event
    try:
        connection, greeting = _connect(f"{sockets}/{name}")
    except OSError:
        return b""
    try:
        if connection.recv(len(greeting)) != greeting:
            return b""
        connection.settimeout(_TOOL_SECONDS if b'"PreToolUse"' in event else _WAIT_SECONDS)
        connection.sendall(b"%d\n%b" % (len(request), request))
        return b"".join(iter(lambda: connection.recv(2**16), b""))
    except TimeoutError:
        _mark_frozen(f"{sockets}/{FROZEN}{name}")  # before closing, which is when the server looks
    except OSError:
        pass
    finally:
        connection.close()
    return b""


def _mark_frozen(path: str) -> None:
    try:
        open(path, "wb").close()
    except OSError:
        pass


def _ask_listeners(host: str, folder: str, event: bytes) -> bytes:
    """The reply of the session's listener; empty if it has none that answers."""
    if not (sockets := socket_folder()):
        return b""
    prefix, names, reply = socket_prefix(host, folder), os.listdir(sockets), b""
    for name in sorted(name for name in names if name.startswith(prefix) and FROZEN + name not in names):
        reply = _ask(sockets, name, event) or reply
        if reply[:1] in (ANSWERED, FAILED):
            break
    return reply


def _print(reply: bytes) -> int:
    """Pass a reply on, and give the exit code: 1 is shown to the user, and only 2 would block anything."""
    output, _, errors = reply[1:].partition(b"\0")
    for stream, data in ((sys.stdout, output), (sys.stderr, errors)):
        stream.buffer.write(data)
        stream.flush()
    return int(reply[:1] == FAILED)


def main() -> None:
    """Answer the event on standard input."""
    if len(sys.argv) != 3:
        sys.exit("memvault: this hook was changed: run `memvault install` again.")
    host, folder, event = sys.argv[1], sys.argv[2], sys.stdin.buffer.read()
    if reply := _ask_listeners(host, folder, event):
        os._exit(_print(reply))  # there is nothing to tidy, and the agent waits for the exit
    from vault.hosts.hooks.cold import answer

    sys.exit(_print(answer(host, folder, event)))


if __name__ == "__main__":
    main()
