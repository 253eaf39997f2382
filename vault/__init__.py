"""Long-term memory for AI agents, kept in Markdown that a person can edit."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from vault.core import Vault
    from vault.entries.change import Change, Edit, Review
    from vault.entries.entry import Entry, Occasion
    from vault.errors import (
        Conflict,
        InvalidInput,
        ModelError,
        ModelTimeout,
        NotFound,
        SecretRefused,
        UnreadableFile,
        VaultError,
        WriteFailed,
    )
    from vault.llm.model import Model, Reply, Request
    from vault.recall.inject.selection import Hit, Recall
    from vault.settings import Settings, load_settings

__all__ = [
    "Change",
    "Conflict",
    "Edit",
    "Entry",
    "Hit",
    "InvalidInput",
    "Model",
    "ModelError",
    "ModelTimeout",
    "NotFound",
    "Occasion",
    "Recall",
    "Reply",
    "Request",
    "Review",
    "SecretRefused",
    "Settings",
    "UnreadableFile",
    "Vault",
    "VaultError",
    "WriteFailed",
    "load_settings",
]

_HOMES = (
    "errors",
    "settings",
    "llm.model",
    "entries.entry",
    "entries.change",
    "recall.inject.selection",
    "core",
)


def __getattr__(name: str) -> object:
    """Import on first use, so that `memvault --help` and a hook that has nothing to do start at once."""
    if name in __all__:
        for home in _HOMES:
            if hasattr(module := import_module(f"vault.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module 'vault' has no attribute {name!r}")
