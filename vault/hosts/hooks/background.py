"""The process that learns from captured turns once a hook or the whole session has ended."""

import sys

from vault.hosts.hooks.host import hook_host
from vault.settings import load_settings
from vault.system.processes import start_detached
from vault.system.startup import start_quickly

_NOW = "--now"


def start(host_name: str, folder: str, *, session_ended: bool = False) -> None:
    """Start it. While the session goes on it waits for more turns, as one call for several is cheaper."""
    start_detached(__name__, host_name, folder, *[_NOW] * session_ended)


def _main(host_name: str, folder: str, *options: str) -> None:
    start_quickly()
    # Nobody reads this process's output; what fails is recorded, and is in the next session's notices.
    with hook_host(host_name).open_vault(folder, load_settings(dir=folder), print) as vault:
        session = vault.session("")
        if _NOW in options:
            session.close()
        session.work_until_done()


if __name__ == "__main__":
    _main(*sys.argv[1:])
