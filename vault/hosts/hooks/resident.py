"""The vault that a session's MCP server keeps open, so that hooks are answered at once and tools know the turn."""

import os
import threading

from vault.core import Vault
from vault.hosts.hooks.adapter import Adapter
from vault.hosts.hooks.cold import start_learning
from vault.hosts.hooks.events import Event, Response, reply_to
from vault.hosts.hooks.host import HookHost, hook_settings
from vault.hosts.runtime.lifetime import start_warming


class Resident:
    """Opens the vault, and opens it again whenever the settings have changed, as a new process would."""

    def __init__(self, host: HookHost, folder: str) -> None:
        self._host = host
        self._folder = folder
        self._log: list[str] = []  # for the next hook to print
        self._opening = threading.Lock()
        self._has_variables = host.servers_get_variables
        self._open()

    def adapter(self) -> Adapter:
        """The adapter, under the settings as they are now."""
        with self._opening:
            if hook_settings(self._folder) != self._adapter.vault.settings:
                self._adapter.vault.close(wait=False)
                self._open()
            return self._adapter

    def answer(self, variables: dict[str, str], event: bytes) -> bytes:
        """The reply to a hook that was started with these environment variables."""
        # Codex starts MCP servers with next to no variables, and settings and its model's key may be among them.
        os.environ.update({name: value for name, value in variables.items() if os.environ.get(name) != value})
        return reply_to(event, self._respond, self._log)

    @property
    def vault(self) -> Vault:
        """The vault that is open now."""
        return self._adapter.vault

    def _open(self) -> None:
        vault = self._host.open_vault(self._folder, hook_settings(self._folder), self._log.append)
        self._adapter = Adapter(vault, self._host)
        start_warming(vault)
        if self._has_variables:
            vault.session("").start()

    def _respond(self, event: Event) -> Response:
        if event.name == "SessionEnd":  # this process may be ended next
            start_learning(self._host.name, self._folder, session_ended=True)
        response = self.adapter().respond(event)
        if not self._has_variables:  # background work has waited for those that the model needs
            self._has_variables = True
            self.vault.session("").start()
        return response
