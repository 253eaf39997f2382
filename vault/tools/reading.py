"""The tools that only look."""

from collections import Counter
from pathlib import PurePath
from typing import TYPE_CHECKING

from msgspec import UnsetType
from msgspec.structs import replace

from vault.entries.location import MEMORY, PROJECTS, USER
from vault.entries.scope import Scope
from vault.recall.inject.excerpts import excerpt
from vault.recall.inject.wording import Part, safe_text
from vault.text.dates import day_of
from vault.text.fence import as_data
from vault.tools import arguments
from vault.tools.caller import Caller
from vault.tools.result import PREVIEW_CHARS, ToolResult, answer, as_many_as_fit, detailed, preview

if TYPE_CHECKING:
    from vault.learn.capture.turns import Turn

_MOST = 50
_PAGE_CHARS = 12_000
_TURNS_FILTERED = 500


def search(caller: Caller, given: arguments.MemorySearch) -> ToolResult:
    """The best matches."""
    scope = replace(_narrowed(caller, given.target, given.tag), archived=given.archived)
    asking = replace(caller.situation, said=given.query, attached="", before="", moment="message")
    entries = [
        hit.entry for hit in caller.vault.retriever.search(asking, min(given.limit, _MOST), scope, given.mode)
    ]
    wording = caller.wording
    parts = as_many_as_fit(preview(entry, wording, given.query, entries) for entry in entries)
    message = "The nearest entries, best first; some may be unrelated." if parts else "Nothing matches."
    return answer(_with_problems(caller, message), parts, entries[: len(parts)])


def listing(caller: Caller, given: arguments.MemoryList) -> ToolResult:
    """A page of entries, newest first."""
    found = list(filter(_narrowed(caller, given.target, given.tag), caller.vault.entries(newest=True)))
    page = found[given.offset : given.offset + min(given.limit, _MOST)]
    wording = caller.wording
    parts = as_many_as_fit(preview(entry, wording, beside=page) for entry in page)
    end = given.offset + len(parts)
    message = f"Entries {given.offset + 1} to {end} of {len(found)}, newest first."
    if not parts:
        message = f"There are only {len(found)} entries." if found else "There are no such entries."
    elif end < len(found):
        message += f" Offset {end} gives more."
    return answer(_with_problems(caller, message), parts, page[: len(parts)])


def get(caller: Caller, given: arguments.MemoryGet) -> ToolResult:
    """One entry, a page at a time."""
    entry = caller.entry(given.id)
    length, end = len(safe_text(entry)), given.offset + _PAGE_CHARS
    linked = [other.id for other in map(caller.vault.lookup, entry.links) if other and caller.can_see(other)]
    more = [f"updated {day_of(entry.updated, caller.situation.timezone)}", f"recalled {entry.hits} times"]
    more += [f"linked to {', '.join(linked)}" if linked else "", entry.context]
    page = caller.wording.part(entry, span=(given.offset, min(end, length)))
    part = detailed(page, entry, "; ".join(filter(None, more)))
    return answer(f"Offset {end} gives more of it." if end < length else "Found it.", [part], [entry])


def stats(caller: Caller, _given: arguments.Arguments) -> ToolResult:
    """Counts of what the session can see."""
    vault = caller.vault
    reachable = list(filter(caller.can_see, vault.entries(archived=True)))
    entries = [entry for entry in reachable if not entry.location.archived]
    message = (
        f"Entries: {len(entries)}, of which {sum(e.owner == 'human' for e in entries)} written by a person. "
        f"Archived: {len(reachable) - len(entries)}."
    )
    if caller.situation.is_owner_alone:
        message += (
            f" Skills: {len(vault.skills.list())}. Reviews waiting for the user: {len(vault.reviews())}. "
            f"Turns not yet learned from: {vault.learning.queued()}."
        )
    counts = {
        "Files": Counter(entry.file for entry in entries),
        "Tags": Counter(tag for entry in entries for tag in entry.tags),
    }
    lines = [
        f"{title}: {', '.join(f'{as_data(name)[:60]} {number}' for name, number in count.most_common(_MOST))}"
        for title, count in counts.items()
        if count
    ]
    return answer(_with_problems(caller, message), list(map(Part, lines)))


def sessions(caller: Caller, given: arguments.MemorySessions) -> ToolResult:
    """Turns of past conversations."""
    past, situation, limit = caller.vault.sessions, caller.situation, min(given.limit, _MOST)
    if given.query:
        hits = past.search(given.query, _TURNS_FILTERED if given.session else limit, situation=situation)
        turns = [hit.turn for hit in hits if given.session in ("", hit.turn.session)]
    elif given.session:
        turns = past.turns(given.session, situation=situation)[::-1]
    else:
        recent = past.recent(limit, situation=situation)
        turns = [turn for found in recent for turn in past.turns(found.session, situation=situation)[-1:]]
    parts = as_many_as_fit(Part(_turn_text(turn, given.query)) for turn in turns[:limit])
    order = "best first" if given.query else "newest first" if given.session else "this project's first"
    return answer(f"Past turns, {order}." if parts else "No past turn matches.", parts)


def _narrowed(caller: Caller, target: str | UnsetType, tag: str) -> Scope:
    scope = replace(caller.scope, tag=tag.lstrip("#"))
    if caller.situation.person:  # a gateway user has one file for all targets
        return scope
    if target == "project":
        return replace(scope, file=next(iter(caller.vault.projects_in_reach(caller.situation)), PROJECTS))
    return replace(scope, file=USER if target == "user" else MEMORY) if target else scope


def _turn_text(turn: "Turn", query: str) -> str:
    user, assistant = (excerpt(as_data(t), query, PREVIEW_CHARS // 2) for t in (turn.user, turn.assistant))
    project = PurePath(turn.workspace).name
    about = ", ".join(filter(None, (turn.session[:100], project, turn.agent, str(turn.situation.today))))
    return as_data(f"Session {about}\nUser: {user}\nAssistant: {assistant}")


def _with_problems(caller: Caller, message: str) -> str:
    problems = as_data(" ".join(caller.vault.problems()))[:400] if caller.situation.is_owner_alone else ""
    return f"{message} This may be incomplete. {problems}" if problems else message
