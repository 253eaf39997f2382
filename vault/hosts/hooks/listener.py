"""The socket on which a session's MCP server takes its hooks' events. No other user can reach it."""

import os
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from vault.hosts.hooks import client

# Gives the reply to a hook, from its environment variables and its event.
Handler = Callable[[dict[str, str], bytes], bytes]


class Listener:
    """Answers one session's hooks, each on a thread. Where that can't be done, they answer themselves."""

    def __init__(self, host_name: str, folder: str) -> None:
        self._name = f"{client.socket_prefix(host_name, folder)}{os.getpid()}"

    def start(self, handle: Handler, report: Callable[[str], None]) -> None:
        """Listen for as long as this process lives."""
        if sys.platform == "win32":
            return
        try:
            folder = _private_folder()
            server, frozen = _listen(folder / self._name), folder / f"{client.FROZEN}{self._name}"
        except OSError as error:
            report(f"Hooks will be slower, as their socket can't be made: {error}")
        else:
            threading.Thread(target=_accept, args=(server, handle, frozen), daemon=True).start()

    def remove(self) -> None:
        """Take the socket away. A signal handler may call this at any moment, also in the middle of `start`."""
        if folder := client.socket_folder():
            for name in (self._name, f"{client.FROZEN}{self._name}"):
                Path(folder, name).unlink(missing_ok=True)


def _listen(path: Path) -> socket.socket:
    return socket.create_server(str(path), family=socket.AF_UNIX)


def _private_folder() -> Path:
    """The folder of sockets, less those that a killed server has left."""
    folder = Path(client.SOCKETS.format(user=os.geteuid()))
    with suppress(FileExistsError):
        folder.mkdir(0o700)
    if not client.socket_folder():
        raise PermissionError(f"{folder} is not this user's alone")
    for path in folder.iterdir():
        try:
            os.kill(int(path.name.rpartition("-")[2]), 0)  # signal 0 only asks whether it runs
        except (OSError, ValueError):
            path.unlink(missing_ok=True)
    return folder


def _accept(server: socket.socket, handle: Handler, frozen: Path) -> None:
    with server, suppress(OSError):  # hooks then answer themselves
        while True:
            threading.Thread(target=_answer, args=(server.accept()[0], handle, frozen), daemon=True).start()


def _answer(connection: socket.socket, handle: Handler, frozen: Path) -> None:
    with connection, connection.makefile("rb") as incoming, suppress(OSError):
        connection.sendall(client.GREETING)
        # A hook that gave up before the greeting has sent nothing, and has answered itself.
        if (length := incoming.readline(20).strip()).isdigit():
            variables, _, event = incoming.read(int(length)).partition(b"\0\0")
            pairs = (pair.partition("=") for pair in os.fsdecode(variables).split("\0"))
            connection.sendall(handle({name: value for name, _, value in pairs if name}, event))
            connection.shutdown(socket.SHUT_WR)
            incoming.read()
    frozen.unlink(missing_ok=True)
