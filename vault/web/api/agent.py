"""What the agent sees: the opener, and why a message does or does not recall an entry."""

import os
from pathlib import Path
from typing import Literal

from vault.core import Vault
from vault.core.base import absolute
from vault.entries.entry import Entry
from vault.errors import NotFound
from vault.json_data import to_data
from vault.web import arguments
from vault.web.api.answers import Json, place_of

Outlook = Literal["in", "archived", "ended", "too_long", "no_room"]


def opener(vault: Vault, asked: arguments.Opening) -> Json:
    """What a session would start with. It counts as no use."""
    opening = vault.opening(vault.situation(workspace=_workspace(vault, asked.project)), preview=True)
    return {
        "text": opening.text,
        "version": _version(vault),
        "used": len(opening.text),
        "budget": opening.budget,
        "included": len(opening.entries),
        "left_out": to_data(opening.left_out[asked.offset : asked.offset + asked.limit]),
        "left_out_count": len(opening.left_out),
    }


def why(vault: Vault, asked: arguments.Question) -> Json:
    """What a message would recall, and why. It counts no hits.

    Unless an entry is named, it also speaks of the best match that only its project keeps out.
    """
    workspace, entry_id, version = _workspace(vault, asked.project), asked.entry, _version(vault)
    if not entry_id:
        situation = vault.situation(workspace=workspace, said=asked.message, before=asked.before)
        elsewhere = vault.retriever.match_in_another_project(situation, vault.scope(situation))
        entry_id = elsewhere.id if elsewhere else ""
    explanation = vault.why(asked.message, entry_id, before=asked.before, workspace=workspace)
    answer: Json = to_data(explanation) | {"rerank": str(explanation.rerank), "version": version}
    verdicts = [*explanation.candidates, explanation.asked_about]
    for verdict, data in zip(verdicts, [*answer["candidates"], answer["asked_about"]], strict=True):
        if verdict:
            data["hit"] |= place_of(vault, verdict.hit.entry)
    if asked.entry and (about := explanation.asked_about):
        opening = vault.opening(vault.situation(workspace=workspace), preview=True)
        answer["asked_about"]["in_opener"] = any(entry.id == about.hit.entry.id for entry in opening.entries)
    return answer


def pin_outlook(vault: Vault, entry: Entry) -> Outlook:
    """Whether a session that may see a pinned entry starts with it, or why not."""
    location = entry.location
    if location.archived:
        return "archived"
    situation = vault.situation(
        workspace=_workspace(vault, location.project_file),
        person=location.person,
        session=entry.session,
    )
    if entry.has_ended(situation.today):
        return "ended"
    opening = vault.opening(situation, preview=True)
    if all(other.id != entry.id for other in opening.left_out):
        return "in"
    return "too_long" if len(entry.text) > opening.budget else "no_room"


def _version(vault: Vault) -> str:
    """A text that changes with any entry, so that the page can tell when an answer is out of date."""
    return f"{vault.newest_change()}.{vault.links.refresh()}"


def _workspace(vault: Vault, project: str) -> Path:
    """A folder in which this project's notes are in reach or, for no project, one in which none are."""
    if not project:
        return Path(vault.folder.anchor)
    if any(project in link.projects for link in vault.links.list()):
        return absolute(project)
    if (found := next((one for one in vault.project_list() if one.file == project), None)) is None:
        raise NotFound(f"There is no project file {project[:80]!r}.")
    # Unlike pathlib's, this `expanduser` never raises.
    return vault.folder / os.path.expanduser(found.folder or found.workspace or project)  # noqa: PTH111
