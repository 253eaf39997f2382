"""Answering an event in the hook's own process, when the session has no listener."""

from vault.hosts.hooks import background
from vault.hosts.hooks.events import Event, Response, reply_to
from vault.hosts.hooks.host import hook_host, hook_settings
from vault.hosts.hooks.transcript import Transcript
from vault.system.startup import start_quickly


def answer(host_name: str, folder: str, data: bytes) -> bytes:
    """The reply to one event."""
    start_quickly()
    log: list[str] = []

    def respond(event: Event) -> Response:
        host = hook_host(host_name)
        if event.name == "SessionEnd":  # for which an agent waits only a second or so
            background.start(host.name, folder, session_ended=True)
            if not Transcript(host.reader, event.transcript).interrupted():
                return Response()
        from vault.hosts.hooks.adapter import Adapter

        with host.open_vault(folder, hook_settings(folder), log.append) as vault:
            return Adapter(vault, host, lambda: background.start(host.name, folder)).respond(event)

    return reply_to(data, respond, log)
