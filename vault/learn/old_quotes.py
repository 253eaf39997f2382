"""Finding whose words the quotes are that releases before 0.3 kept without saying."""

from contextlib import suppress
from functools import cache

from vault.entries.change import Author
from vault.errors import VaultError
from vault.learn.capture.database import LearningDatabase
from vault.learn.services import Services

_CHECKED = "quotes-checked"


def check_old_quotes(services: Services) -> None:
    """Once on each machine, mark the quotes that a kept turn has among the user's own words.

    Such a rule is given as an instruction from then on.
    """
    store, database = services.store, LearningDatabase(services.store.folder)
    if not database.path.exists() or database.mark(_CHECKED):
        return
    said_in = cache(lambda session: [(turn.person, turn.said) for turn in services.sessions.turns(session)])
    theirs = [
        entry
        for entry in store.entries()
        if entry.quote and entry.learned_in and not entry.said_by
        for person, said in said_in(entry.learned_in)
        if person == entry.location.person and entry.quote in said
    ]
    with suppress(VaultError):  # a vault that can't be written now is checked by a later process
        if theirs:
            with store.change(
                Author("upgrade", "auto"), "checked whose words were quoted", upkeep=True
            ) as draft:
                for entry in theirs:
                    if (current := draft.get(entry.id)) and current.quote == entry.quote:
                        draft.update(entry.id, said_by="user")
        database.set_mark(_CHECKED, store.now())
