"""What the vault is connected with: projects, linked files, a gateway's people and other machines."""

import os
from typing import Any

from vault.core import Vault
from vault.errors import InvalidInput
from vault.json_data import to_data
from vault.web import arguments
from vault.web.api.answers import Json

_RECENT_SESSIONS = 100


def projects(vault: Vault, asked: arguments.Nothing) -> Json:
    """Each project, and the folders that agents have worked in, from which to start another."""
    worked_in = {session.workspace: None for session in vault.sessions.recent(_RECENT_SESSIONS)}
    folders = [
        folder
        for folder in worked_in | {vault.workspace: None}
        if os.path.isdir(folder) and vault.project_finder.is_project(folder)  # noqa: PTH112 - never raises
    ]
    return {"projects": to_data(vault.project_list()), "folders": folders}


def project_for(vault: Vault, asked: arguments.Workspace) -> Json:
    """The project that a folder is part of, and whether its file would be new."""
    project = vault.project_for(asked.workspace)
    return {**to_data(project), "is_new": project.file not in vault.projects()}


def links(vault: Vault, asked: arguments.Nothing) -> Any:
    """Each link, with what is read through it."""
    return to_data(vault.links.list())


def people(vault: Vault, asked: arguments.Nothing) -> Any:
    """A gateway's users."""
    vault.people.reload()
    return to_data(vault.people.list())


def set_owner(vault: Vault, asked: arguments.Ownership) -> Json:
    """Say that a gateway's user is the owner, or is not."""
    return {"id": vault.people.set_owner(asked.id, asked.is_owner)}


def sync(vault: Vault, asked: arguments.Nothing) -> Json:
    """Sync now. Starting to is left to the command, which can ask for credentials."""
    if not vault.sync.status():
        raise InvalidInput("This vault is not synced yet. Give a git remote: memvault sync URL")
    report = vault.sync.run()
    return {**to_data(report), "purge_note": vault.sync.purge_note() if report.purged else ""}
