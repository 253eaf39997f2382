"""Warming a vault as a host's process starts, and closing it as that ends, without making the host wait."""

import threading
from contextlib import suppress

from vault.core import Vault
from vault.errors import VaultError

_CLOSE_SECONDS = 2


def start_warming(vault: Vault) -> None:
    """Get the indexes ready in the background."""

    def warm() -> None:
        with suppress(VaultError):  # the first recall meets the same trouble, and reports it
            vault.warm()

    threading.Thread(target=warm, name="memvault-warm", daemon=True).start()


def close_in_time(vault: Vault) -> None:
    """Close it, but wait only briefly for a lock that some thread holds, as closing only saves caches."""
    closing = threading.Thread(target=vault.close, kwargs={"wait": False}, daemon=True)
    closing.start()
    closing.join(_CLOSE_SECONDS)
