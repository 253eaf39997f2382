"""The learned skills."""

from msgspec.structs import asdict

from vault.core import Vault
from vault.json_data import to_data
from vault.web import arguments
from vault.web.api.answers import Json, own_change
from vault.web.markdown import render


def listing(vault: Vault, asked: arguments.Nothing) -> list[Json]:
    """Every skill."""
    return [to_data(skill) | {"html": render(skill.content)} for skill in vault.skills.list()]


def add(vault: Vault, asked: arguments.SkillAddition) -> Json:
    """Store a skill."""
    known = vault.newest_change()
    skill = vault.skills.add(**asdict(asked))
    return {"skill": to_data(skill), "change": own_change(vault, known, skill.id)}


def update(vault: Vault, asked: arguments.SkillUpdate) -> Json:
    """Change what is given."""
    known, fields = vault.newest_change(), asdict(asked)
    skill = vault.skills.update(fields.pop("id"), **fields)
    return {"skill": to_data(skill), "change": own_change(vault, known, skill.id)}


def remove(vault: Vault, asked: arguments.SkillRemoval) -> Json:
    """Remove a skill."""
    known = vault.newest_change()
    skill = vault.skills.remove(asked.id, expect=asked.expect)
    return {"skill": to_data(skill), "change": own_change(vault, known, skill.id)}
