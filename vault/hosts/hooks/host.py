"""What differs between the agents that have hooks, and opening the vault for one of them."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from vault.errors import InvalidInput
from vault.hosts.hooks.rows import RowReader
from vault.hosts.runtime.command_model import CommandModel
from vault.hosts.runtime.loaded import note_loaded
from vault.settings import Settings, load_settings

if TYPE_CHECKING:
    from vault.core import Vault

# Past this, Claude Code shows the model only the start of a hook's text, and the fence would stay open.
CONTEXT_CHARS = 10_000
HOOK_HOSTS = {"claude-code": "claude_code", "codex": "codex"}  # each with its package


class HookHost(NamedTuple):
    """An agent with hooks. Its package has one of these as `HOST`."""

    name: str
    reader: RowReader
    loaded_files: Callable[[Path], list[Path]]  # those that it puts before the model in a working folder
    model: type[CommandModel]
    is_scripted: Callable[
        [], bool
    ]  # whether the calling agent runs with no interface, and so draws no notice
    has_failure_event: bool = True  # or else only the transcript says that a tool failed
    logs_compaction_first: bool = False  # its transcript has a compaction by the time that a hook hears of it
    servers_get_variables: bool = True  # or else only hooks get the user's environment
    modes_without_questions: tuple[str, ...] = ()  # permission modes in which it declines them for the user

    def open_vault(self, folder: str, settings: Settings, report: Callable[[str], None]) -> "Vault":
        """The vault, which borrows this agent's model unless the settings name another or forbid it."""
        from vault.core import Vault
        from vault.hosts.runtime.lender import borrow

        vault = Vault(folder, settings=settings, source=self.name, on_problem=report)
        borrow(vault, [self.model])
        return vault

    def route(
        self, vault: "Vault", session: str, transcript: Path | None, model: str, workspace: str = ""
    ) -> str:
        """The route of a session that a hook has told of. From now on the vault's background work takes it."""
        from vault.hosts.runtime.lender import Lender

        route = str(self.model.session_route(transcript, model))
        note_loaded(self.name, session, route, self.model.calling_program(), workspace)
        if isinstance(vault.model, Lender):
            vault.model.follow(route, workspace=workspace)
        return route


def hook_host(name: str) -> HookHost:
    """The agent that `install` knows by this name."""
    if name not in HOOK_HOSTS:
        raise InvalidInput(f"There are no hooks for {name[:40]!r}: use {' or '.join(HOOK_HOSTS)}.")
    host: HookHost = import_module(f"vault.hosts.{HOOK_HOSTS[name]}").HOST
    return host


def hook_settings(folder: str) -> Settings:
    """The settings, with budgets that a hook can give: the opener alone, or changes and recall together."""
    settings = load_settings(dir=folder)
    return replace(
        settings,
        opener_chars=min(settings.opener_chars, CONTEXT_CHARS - 1),
        recall_chars=min(settings.recall_chars, CONTEXT_CHARS // 2 - 1),
    )
