"""How a hook finds its session's listener on Windows, where Python has no Unix sockets.

The listener takes a loopback port, and leaves in the user's own profile a file with the port and two secrets.
Any user can reach a port, so the hook says one secret first, and says no more unless the other comes back.
"""

import _socket
import os
import sys

assert sys.platform == "win32"

# ruff: noqa: PTH111, PTH118, PTH107, PTH123 - a hook does without pathlib, which is slow to import

FOLDER = os.path.join(os.path.expanduser("~"), "AppData", "Local", "memvault", "hooks")
LOOPBACK = "127.0.0.1"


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
