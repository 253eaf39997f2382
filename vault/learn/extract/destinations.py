"""Which file, and which heading in it, something that was learned goes to."""

from functools import partial

from vault.entries.location import USER
from vault.learn.extract.proposals import Operation
from vault.learn.extract.sources import Source
from vault.learn.places import file_for
from vault.learn.services import Services
from vault.situation import Situation
from vault.store.format.labels import Topic, label_for, own_words
from vault.store.write.draft import Draft

_TOPICS: dict[str, Topic] = {"rule": "rules", "decision": "decisions", "lesson": "lessons"}


class Destinations:
    """The places in a draft for what was said in one situation."""

    def __init__(self, services: Services, draft: Draft, situation: Situation) -> None:
        workspace = situation.workspace
        self._is_in_a_project = bool(workspace) and services.store.project_finder.is_project(workspace)
        self._file = partial(file_for, services, draft, situation)
        self._draft = draft

    def file(self, operation: Operation, source: Source) -> str:
        """The file for a new entry. What a tool showed stays in its project."""
        if operation.target == "profile":
            return self._file("profile")
        is_local = source.speaker == "tool" or operation.target == "workspace"
        return self._file("project" if is_local and self._is_in_a_project else "notes")

    def file_for_habits(self) -> str:
        """The file in which a habit starts out."""
        return self._file("project" if self._is_in_a_project else "profile")

    def heading(self, operation: Operation, file: str) -> str:
        """The file's own heading that the model chose, or else the plain one for this kind of entry."""
        headings = self._draft.headings(file)
        for heading in headings:
            if operation.under and own_words(heading) == operation.under:
                return heading
        is_about_the_user = file == USER and headings and operation.kind != "rule"
        topic: Topic | None = "about" if is_about_the_user else _TOPICS.get(operation.kind)
        return label_for(topic, "en") if topic else ""
