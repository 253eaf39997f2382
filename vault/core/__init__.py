"""`Vault`, which ties the store, recall and learning together. Each group of its methods has a module."""

from vault.core.editing import Editing
from vault.core.history import History
from vault.core.recalling import Recalling


class Vault(Editing, Recalling, History):
    """One memory folder. Every call sees the files as they are at that moment; threads may share it.

    `workspace` is the folder whose project notes are in reach, by default the current one. `source` is how
    the history names changes made through this object. `on_problem` hears once of each thing that is wrong
    with the folder; by default it is logged as a warning.
    """
