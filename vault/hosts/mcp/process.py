"""`memvault mcp`: one process for one client's session."""

import os
import signal
import uuid
from collections.abc import Callable
from functools import cache
from typing import NoReturn

from vault.core import Vault
from vault.hosts.hooks.host import hook_host
from vault.hosts.hooks.listener import Listener
from vault.hosts.hooks.resident import Resident
from vault.hosts.runtime.briefing import Briefing
from vault.hosts.runtime.learner import Learner
from vault.hosts.runtime.lifetime import close_in_time
from vault.tools import Caller

_SESSION = f"mcp-{uuid.uuid4().hex[:12]}"


def serve_client(vault: Vault, report: Callable[[str], None]) -> None:
    """Serve a client that has no hooks: it gets the opener in the instructions, and passes on no turn."""
    from vault.hosts.mcp.server import serve

    learner = Learner(vault, cache(report))
    learner.wake(starting=True)

    def caller(_call_id: str = "") -> tuple[Caller, bool]:
        return Caller(vault, vault.situation(session=_SESSION)), True

    serve(caller, "".join(Briefing(vault, report).blocks(caller()[0], None, patience=0)), learner.wake)
    vault.sync.run_if_due(ending=True)


def serve_with_hooks(host_name: str, folder: str, report: Callable[[str], None]) -> None:
    """Serve an agent that has our hooks: this process answers them, and they give the opener."""
    resident, listener = Resident(hook_host(host_name), folder), Listener(host_name, folder)

    def caller(call_id: str) -> tuple[Caller, bool]:
        adapter = resident.adapter()
        situation, can_ask = adapter.tool_call(call_id) or (adapter.vault.situation(session=_SESSION), True)
        return Caller(adapter.vault, situation, adapter.vault.model), can_ask

    def leave(*_: object) -> NoReturn:
        """At once, since the thread that reads standard input would hold up an orderly exit."""
        listener.remove()
        close_in_time(resident.close)
        os._exit(0)

    for ending in (signal.SIGINT, signal.SIGTERM):  # which is how both agents end a server
        signal.signal(ending, leave)
    try:
        listener.start(resident.answer, report)
        # The SDK takes a second to import, and hooks are answered meanwhile.
        from vault.hosts.mcp.server import serve

        serve(caller)
    finally:
        listener.remove()
    leave()
