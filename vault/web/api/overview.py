"""The vault in numbers, and mending its files."""

from vault.core import Vault
from vault.json_data import to_data
from vault.web import arguments
from vault.web.api.answers import Json


def stats(vault: Vault, asked: arguments.Nothing) -> Json:
    """The vault in numbers, and what the page needs around every view."""
    vault.links.refresh()
    return {
        **to_data(vault.stats()),
        "name": vault.folder.name,
        "problems": [*vault.problems(), *vault.skills.problems()],
        "failures": len(vault.failures.all()),
        "projects": list(vault.projects()),
        "linked": len(vault.links.entries()),
        "sync": to_data(vault.sync.status()),
        "has_model": vault.model is not None,
        "default_importance": vault.settings.importance,
    }


def repair(vault: Vault, asked: arguments.Nothing) -> Json:
    """Mend damaged files, and make room in Hermes's."""
    return {"files": vault.repair()}
