"""Doing without the session's server: answering in the hook's own process, and learning in a detached one."""

import sys

from vault.hosts.hooks.events import Event, Response, reply_to
from vault.hosts.hooks.host import hook_host, hook_settings
from vault.hosts.hooks.transcript import Transcript
from vault.settings import load_settings
from vault.system.processes import start_detached, start_quickly

_NOW = "--now"


def answer(host_name: str, folder: str, data: bytes) -> bytes:
    """The reply to one event."""
    start_quickly()
    log: list[str] = []

    def respond(event: Event) -> Response:
        host = hook_host(host_name)
        if event.name == "SessionEnd":  # for which an agent waits only a second or so
            start_learning(host.name, folder, session_ended=True)
            if not Transcript(host.reader, event.transcript).interrupted():
                return Response()
        from vault.hosts.hooks.adapter import Adapter

        with host.open_vault(folder, hook_settings(folder), log.append) as vault:
            return Adapter(vault, host, lambda: start_learning(host.name, folder)).respond(event)

    return reply_to(data, respond, log)


def start_learning(host_name: str, folder: str, *, session_ended: bool = False) -> None:
    """Start that process. While the session goes on it waits for more turns, as one call for several is cheaper."""
    start_detached(__name__, host_name, folder, *[_NOW] * session_ended)


def _learn(host_name: str, folder: str, *options: str) -> None:
    start_quickly()
    # Nobody reads this process's output; what fails is recorded, and is in the next session's notices.
    with hook_host(host_name).open_vault(folder, load_settings(dir=folder), print) as vault:
        session = vault.session("")
        if _NOW in options:
            session.close()
        session.work_until_done()


if __name__ == "__main__":
    _learn(*sys.argv[1:])
