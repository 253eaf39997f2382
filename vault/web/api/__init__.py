"""The JSON routes. Each is a call to the library, with the result made ready for the page."""

from collections.abc import Callable
from typing import Any

from vault.core import Vault
from vault.web.api import agent, connections, entries, history, home, overview, reviews, sessions, skills

Handler = Callable[[Vault, Any], object]

ROUTES: list[tuple[str, str, Handler]] = [
    ("GET", "/api/home", home.home),
    ("GET", "/api/entries", entries.listing),
    ("POST", "/api/entries", entries.add),
    ("GET", "/api/entries/{id}", entries.one),
    ("PATCH", "/api/entries/{id}", entries.update),
    ("DELETE", "/api/entries/{id}", entries.forget),
    ("POST", "/api/entries/{id}/keep", entries.keep),
    ("POST", "/api/guards/try", entries.try_guards),
    ("GET", "/api/selection", entries.matching_ids),
    ("POST", "/api/selection/about", entries.about),
    ("PATCH", "/api/selection", entries.update_many),
    ("DELETE", "/api/selection", entries.forget_many),
    ("GET", "/api/opener", agent.opener),
    ("POST", "/api/why", agent.why),
    ("GET", "/api/history", history.changes),
    ("GET", "/api/history/{id}/edits", history.edits),
    ("POST", "/api/history/{id}/undo", history.undo),
    ("POST", "/api/history/{id}/redo", history.redo),
    ("GET", "/api/reviews", reviews.listing),
    ("GET", "/api/reviews/{id}/edits", reviews.edits),
    ("POST", "/api/reviews/{id}/accept", reviews.accept),
    ("POST", "/api/reviews/{id}/reject", reviews.reject),
    ("POST", "/api/reviews/{id}/reopen", reviews.reopen),
    ("POST", "/api/consolidate", reviews.consolidate),
    ("GET", "/api/skills", skills.listing),
    ("POST", "/api/skills", skills.add),
    ("PATCH", "/api/skills/{id}", skills.update),
    ("DELETE", "/api/skills/{id}", skills.remove),
    ("GET", "/api/sessions", sessions.latest),
    ("DELETE", "/api/sessions", sessions.erase),
    ("GET", "/api/sessions/turns", sessions.turns),
    ("GET", "/api/sessions/given", sessions.given),
    ("GET", "/api/sessions/learned", sessions.learned),
    ("GET", "/api/sessions/search", sessions.search),
    ("GET", "/api/projects", connections.projects),
    ("GET", "/api/projects/for", connections.project_for),
    ("GET", "/api/links", connections.links),
    ("POST", "/api/links/nearest", entries.nearest_linked),
    ("GET", "/api/people", connections.people),
    ("PATCH", "/api/people", connections.set_owner),
    ("POST", "/api/sync", connections.sync),
    ("GET", "/api/stats", overview.stats),
    ("POST", "/api/repair", overview.repair),
]
