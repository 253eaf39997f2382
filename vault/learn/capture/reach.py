"""Which past turns may be read in a situation, by its person, chat, provider and project."""

import msgspec

from vault.entries.project import Project
from vault.learn.capture.database import LearningDatabase
from vault.learn.services import Services
from vault.llm.routes import may_show
from vault.situation import Situation
from vault.system.database import IN_LIST, to_json


class Reach:
    """Answers in terms of the `turns` table, whose `project` column holds a `Project` as JSON."""

    def __init__(self, services: Services, database: LearningDatabase) -> None:
        self._services = services
        self._database = database

    def condition(self, situation: Situation | None, cutoff: float) -> tuple[str, list[object]]:
        """The SQL condition that a turn must meet to be read in a situation, with its values."""
        conditions: dict[str, object] = {"+kept > ?": cutoff}
        if situation:
            scope, setting = self._services.scope(situation), self._services.settings.scope
            conditions[f"person {IN_LIST}"] = to_json(scope.people)
            routes = self._distinct("route")
            conditions[f"route {IN_LIST}"] = to_json([r for r in routes if may_show(r, situation.route)])
            if scope.chat:
                conditions["chat = ?"] = scope.chat
            if setting == "session":
                conditions["session = ?"] = situation.session
            elif setting == "workspace":
                conditions[f"project {IN_LIST}"] = to_json(self.projects_covering(situation.workspace))
            if self._services.apart and not situation.person:
                conditions[f"+project {IN_LIST}"] = to_json(self._projects_open_to(situation))
        return " AND ".join(conditions), list(conditions.values())

    def _projects_open_to(self, situation: Situation) -> list[str]:
        """Under `keep_apart`: its own for a session that is kept apart, and for any other all that are not."""
        apart = self._services.apart
        if apart.holds(situation):
            return self.projects_covering(situation.workspace)
        return [text for text in self._distinct("project") if not apart.holds_project(_project(text))]

    def projects_covering(self, folder: str) -> list[str]:
        """The projects that a folder is part of, less those around one that is kept apart."""
        covers, apart = self._services.store.project_finder.covers, self._services.apart
        found = [text for text in self._distinct("project") if covers(_project(text), folder)]
        if apart.holds_folder(folder):
            return [text for text in found if apart.holds_project(_project(text))]
        return found

    def _distinct(self, column: str) -> list[str]:
        """An indexed column's values, found by jumping from each to the next rather than by reading every row."""
        query = (
            f"WITH RECURSIVE found(value) AS (SELECT min({column}) FROM turns UNION ALL "
            f"SELECT (SELECT min({column}) FROM turns WHERE {column} > value) FROM found "
            "WHERE value IS NOT NULL) SELECT value FROM found WHERE value IS NOT NULL"
        )
        return [value for (value,) in self._database.rows(query)]


def _project(column: str) -> Project:
    return msgspec.json.decode(column, type=Project)
