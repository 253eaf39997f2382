"""Long-term memory for AI agents, kept in Markdown that a person can edit."""

TYPE_CHECKING = False  # every hook imports this file, and `typing` would double its time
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
    from vault.session.session import Session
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
    "Session",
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
    "session.session",
)


def __getattr__(name: str) -> object:
    """Import on first use, so that `memvault --help` and a hook that has nothing to do start at once."""
    if name in __all__:
        from importlib import import_module

        for home in _HOMES:
            if hasattr(module := import_module(f"vault.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module 'vault' has no attribute {name!r}")
