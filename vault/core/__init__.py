"""`Vault`, which ties the store, recall and learning together. Each group of its methods has a module."""

from typing import TYPE_CHECKING

from vault.core.history import History
from vault.core.recalling import Recalling
from vault.system.lazy import lazy

if TYPE_CHECKING:
    from vault.people import People
    from vault.sync.sync import Sync


class Vault(History, Recalling):
    """One memory folder. Every call sees the files as they are at that moment; threads may share it.

    `workspace` is the folder whose project notes are in reach, by default the current one. `source` is how
    the history names changes made through this object. `on_problem` hears once of each thing that is wrong
    with the folder; by default it is logged as a warning.
    """

    @lazy
    def people(self) -> "People":
        """The users of a gateway, and which of them are the owner."""
        from vault.people import People

        return People(self)

    @lazy
    def sync(self) -> "Sync":
        """Syncing with other machines through git."""
        from vault.sync.sync import Sync

        return Sync(self.store, self.settings, self._purge)
