"""The command that an agent runs for each hook: `python -m vault.hosts.hooks.client HOST FOLDER`.

A prompt waits for it, so it imports next to nothing unless the session has no listener.
"""

import os
import socket
import stat
import sys
import zlib
from contextlib import suppress

# Not TMPDIR: an agent may give its hooks and its MCP servers different variables, and a socket's path is short.
SOCKETS = "/tmp/memvault-{user}"
# The first byte of a reply. After NOTED, the agent's other listeners get the event too.
ANSWERED, FAILED, NOTED = b"0", b"1", b"+"
_WAIT_SECONDS = 12


def socket_folder() -> str | None:
    """The folder of this user's sockets, if it is there and nobody else can enter or have replaced it."""
    if sys.platform == "win32":
        return None
    folder = SOCKETS.format(user=os.geteuid())
    try:
        found = os.lstat(folder)
    except OSError:
        return None
    is_private = stat.S_ISDIR(found.st_mode) and found.st_uid == os.geteuid() and not found.st_mode & 0o077
    return folder if is_private else None


def socket_prefix(host: str, folder: str) -> str:
    """How a session's sockets are named. Its hooks and its MCP server are children of one process."""
    return f"{os.getppid()}-{zlib.crc32(os.fsencode(f'{host} {folder}')):08x}-"


def read_all(connection: socket.socket) -> bytes:
    """What the other side sends until it closes."""
    return b"".join(iter(lambda: connection.recv(2**16), b""))


def _ask_listeners(host: str, folder: str, event: bytes) -> bytes:
    """The reply of the session's listener; empty if it has none that answers."""
    if not (sockets := socket_folder()):
        return b""
    prefix, reply = socket_prefix(host, folder), b""
    variables = b"\0".join(os.fsencode(f"{name}={value}") for name, value in os.environ.items())
    for name in sorted(name for name in os.listdir(sockets) if name.startswith(prefix)):  # noqa: PTH208 - start-up
        with suppress(OSError), socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(_WAIT_SECONDS)
            connection.connect(f"{sockets}/{name}")
            connection.sendall(variables + b"\0\0" + event)
            connection.shutdown(socket.SHUT_WR)
            reply = read_all(connection) or reply
        if reply[:1] in (ANSWERED, FAILED):
            break
    return reply


def main() -> None:
    """Answer the event on standard input."""
    if len(sys.argv) != 3:
        sys.exit("memvault: this hook was changed: run `memvault install` again.")
    host, folder, event = sys.argv[1], sys.argv[2], sys.stdin.buffer.read()
    if not (reply := _ask_listeners(host, folder, event)):
        from vault.hosts.hooks.cold import answer

        reply = answer(host, folder, event)
    output, _, notices = reply[1:].partition(b"\0")
    sys.stdout.buffer.write(output)
    sys.stderr.buffer.write(notices)
    sys.exit(int(reply[:1] == FAILED))  # 1 is shown to the user; only 2 would block the prompt


if __name__ == "__main__":
    main()
