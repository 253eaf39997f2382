"""The socket on which a session's MCP server takes its hooks' events. No other user can reach it."""

import os
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from hmac import compare_digest
from pathlib import Path

from vault.hosts.hooks import client
from vault.system.atomic import make_private_folder

if sys.platform == "win32":
    from vault.hosts.hooks import windows

# Gives the reply to a hook, from its environment variables and its event.
HookHandler = Callable[[dict[str, str], bytes], bytes]


class Listener:
    """Answers one session's hooks, each on a thread. Where that can't be done, they answer themselves."""

    def __init__(self, host_name: str, folder: str) -> None:
        self._name = f"{client.socket_prefix(host_name, folder)}{os.getpid()}"
        # What a hook must say first, and what it is answered. A Unix socket's folder keeps others out by itself.
        self._knock, self._greeting = b"", client.GREETING
        self._held = ExitStack()

    def start(self, handle: HookHandler, report: Callable[[str], None]) -> None:
        """Listen for as long as this process lives."""
        try:
            folder = _private_folder()
            server, frozen = self._listen(folder / self._name), folder / f"{client.FROZEN}{self._name}"
        except OSError as error:
            report(f"Hooks will be slower, as their socket can't be made: {error}")
        else:
            threading.Thread(target=self._accept, args=(server, handle, frozen), daemon=True).start()

    def remove(self) -> None:
        """Take the socket away. A signal handler may call this at any moment, also in the middle of `start`."""
        self._held.close()
        if folder := client.socket_folder():
            for name in (self._name, f"{client.FROZEN}{self._name}"):
                with suppress(FileNotFoundError, PermissionError):  # on Windows, a hook may be reading it
                    Path(folder, name).unlink()

    def _listen(self, path: Path) -> socket.socket:
        if sys.platform == "win32":
            server = socket.create_server((windows.LOOPBACK, 0))
            self._knock, self._greeting = (os.urandom(16).hex().encode() for _ in range(2))
            file = self._held.enter_context(path.open("wb", buffering=0))
            file.write(b"%d %b %b" % (server.getsockname()[1], self._knock, self._greeting))
            return server
        return socket.create_server(str(path), family=socket.AF_UNIX)

    def _accept(self, server: socket.socket, handle: HookHandler, frozen: Path) -> None:
        with server, suppress(OSError):  # hooks then answer themselves
            while True:
                arguments = server.accept()[0], handle, frozen
                threading.Thread(target=self._answer, args=arguments, daemon=True).start()

    def _answer(self, connection: socket.socket, handle: HookHandler, frozen: Path) -> None:
        with connection, connection.makefile("rb") as incoming, suppress(OSError):
            if not compare_digest(incoming.read(len(self._knock)), self._knock):
                return
            connection.sendall(self._greeting)
            # A hook that gave up before the greeting has sent nothing, and has answered itself.
            if (length := incoming.readline(20).strip()).isdigit():
                variables, _, event = incoming.read(int(length)).partition(b"\0\0")
                pairs = (pair.partition("=") for pair in os.fsdecode(variables).split("\0"))
                connection.sendall(handle({name: value for name, _, value in pairs if name}, event))
                connection.shutdown(socket.SHUT_WR)
                incoming.read()
        frozen.unlink(missing_ok=True)


def _private_folder() -> Path:
    """The folder of sockets, less those that a killed server has left."""
    if sys.platform == "win32":
        make_private_folder(folder := Path(windows.FOLDER))
        for path in folder.iterdir():
            windows.is_cleared_away(str(path))
        return folder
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
