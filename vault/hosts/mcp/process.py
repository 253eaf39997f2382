"""`memvault mcp`: one process for one client's session."""

import os
import signal
import uuid
from collections.abc import Callable
from typing import NoReturn

from vault.core import Vault
from vault.hosts.hooks.host import hook_host
from vault.hosts.hooks.listener import Listener
from vault.hosts.hooks.resident import Resident
from vault.hosts.runtime.lifetime import close_in_time
from vault.session.session import Session, View

_SESSION = f"mcp-{uuid.uuid4().hex[:12]}"


def serve_client(vault: Vault) -> None:
    """Serve a client that has no hooks: it gets the opener in the instructions, and passes on no turn."""
    from vault.hosts.mcp.server import serve

    session = vault.session(_SESSION, agent="mcp")
    session.start()
    serve(lambda _: (session, True), session.brief(view=View(patience=0)))
    vault.sync.run_if_due(ending=True)
    vault.close(wait=False)


def serve_with_hooks(host_name: str, folder: str, report: Callable[[str], None]) -> None:
    """Serve an agent that has our hooks: this process answers them, and they give the opener."""
    resident, listener = Resident(hook_host(host_name), folder), Listener(host_name, folder)

    def session_of(call_id: str) -> tuple[Session, bool]:
        adapter = resident.adapter()
        return adapter.tool_call(call_id) or (adapter.vault.session(_SESSION, agent=host_name), True)

    def leave(*_: object) -> NoReturn:
        """At once, since the thread that reads standard input would hold up an orderly exit."""
        listener.remove()
        close_in_time(resident.vault)
        os._exit(0)

    for ending in (signal.SIGINT, signal.SIGTERM):  # which is how both agents end a server
        signal.signal(ending, leave)
    try:
        listener.start(resident.answer, report)
        # The SDK takes a second to import, and hooks are answered meanwhile.
        from vault.hosts.mcp.server import serve

        serve(session_of)
    finally:
        listener.remove()
    leave()
