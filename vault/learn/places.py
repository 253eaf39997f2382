"""Where what a session says may be written, and which entries a borrowed model may read."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

from msgspec.structs import replace

from vault.entries.entry import Entry
from vault.entries.location import MEMORY, PEOPLE, USER
from vault.learn.services import Services
from vault.llm.model import Model
from vault.situation import Situation

if TYPE_CHECKING:
    from vault.store.write.draft import Draft

Wanted = Literal["profile", "notes", "project"]


def file_for(services: Services, draft: "Draft", situation: Situation, wanted: Wanted) -> str:
    """The file for something that a model stores in a situation.

    Raises `InvalidInput` if that must be a project's, and the session's folder is no project.
    """
    if situation.person:
        return PEOPLE + situation.person
    if wanted == "project" or services.apart.holds(situation):
        return draft.project(situation.workspace)
    if wanted == "profile":
        return USER
    is_local = services.settings.scope == "workspace" and situation.workspace
    is_project = is_local and services.store.project_finder.is_project(situation.workspace)
    return draft.project(situation.workspace) if is_project else MEMORY


def readable_by(services: Services, model: Model | None) -> Callable[[Entry], bool]:
    """Which entries may go to a model for upkeep. The user's own reads all; a borrowed one obeys `keep_apart`."""
    apart = services.apart
    if not (apart and (lender := lent_by(model))):
        return lambda _: True
    if lender.workspace and apart.holds(lender):
        return replace(services.scope(lender), faded=True, session=None)
    # With no folder to go by, the session may as well be one that is kept apart.
    is_unsure = bool(lender.route) and not lender.workspace
    linked = services.links.files_within(apart.holds_folder)
    return lambda entry: not (is_unsure or apart.project_of(entry) or entry.file in linked)


def lent_by(model: Model | None) -> Situation | None:
    """The route and folder of the session that a model is borrowed from; `None` for the user's own model."""
    if (lender := getattr(model, "lent_by", None)) is None:
        return None
    return Situation(route=lender[0], workspace=lender[1])
