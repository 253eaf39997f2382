"""Putting the skills that a model proposes into a draft."""

from collections.abc import Mapping, Sequence

from vault.errors import UnreadableFile
from vault.learn.compare import content_terms, is_abridged, normal_form
from vault.learn.extract.deleted import Deleted
from vault.learn.extract.evidence import Evidence
from vault.learn.extract.prompt import MAX_SKILLS
from vault.learn.reply_fields import require_storable
from vault.learn.reports import Unfounded
from vault.learn.skills.skills import Skill, Skills, skill_name
from vault.store.write.draft import Draft


class SkillWriter:
    """Checks and applies the skills of one round."""

    def __init__(self, skills: Skills, draft: Draft, evidence: Evidence, deleted: Deleted) -> None:
        self._skills = skills
        self._draft = draft
        self._evidence = evidence
        self._deleted = deleted
        self._left = MAX_SKILLS

    def put(self, proposed: dict[str, str], shown: Mapping[str, Skill]) -> None:
        """Add or update a skill, from a model that saw these ones whole, or raise `Unfounded`."""
        if not self._left:
            raise Unfounded(f"one round gives at most {MAX_SKILLS} skills")
        try:
            self._skills.require_readable()
        except UnreadableFile as error:  # the round's facts need not wait for that file
            raise Unfounded(error) from None
        require_storable(*proposed.values())
        old = _namesake(proposed, self._skills.list())
        if old and (old.name not in shown or shown[old.name].content != old.content):
            raise Unfounded("the model did not see that skill as it is now")
        content, was = proposed.get("content", ""), old.content if old else ""
        if is_abridged(content, was):
            raise Unfounded("it leaves out part of the skill")
        self._evidence.check_skill(proposed, was)
        if old:
            proposed = {"description": old.description} | proposed | {"name": old.name}
        else:
            steps = content_terms(content)
            is_dictated = len(steps & self._evidence.user_terms) * 2 > len(steps)
            self._deleted.refuse_skill(skill_name(proposed.get("name", "")), is_dictated=is_dictated)
        self._draft.note = "A conversation showed other steps for this skill."
        self._skills.put(self._draft, proposed)
        self._left -= 1


def _namesake(proposed: dict[str, str], skills: Sequence[Skill]) -> Skill | None:
    """The stored skill that a proposed one is a new version of, even under another name."""
    name = skill_name(proposed.get("name", ""))
    description, content = (normal_form(proposed.get(key, "")) for key in ("description", "content"))
    for skill in sorted(skills, key=lambda skill: skill.name != name):
        is_reordered = sorted(skill.name.split("-")) == sorted(name.split("-"))
        same_words = description == normal_form(skill.description) or content == normal_form(skill.content)
        if is_reordered or same_words:
            return skill
    return None
