"""The tools that change memory. A person's entry changes only on a request that the model can quote."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from msgspec import UNSET

from vault.entries.change import Author, Edit
from vault.entries.entry import Entry
from vault.entries.location import MEMORY, OVERFLOW, USER
from vault.entries.validation import validated
from vault.errors import InvalidInput
from vault.store.write.draft import Draft
from vault.text.fence import as_data
from vault.text.secrets import mask
from vault.tools import arguments
from vault.tools.caller import Caller
from vault.tools.result import Result, answer, forgotten, preview

_QUOTE_CHARS = 600


def add(caller: Caller, given: arguments.Add) -> Result:
    """Store a fact, or replace the one that has its key."""
    settings, is_asked = caller.vault.settings, caller.asked(given.quote, given.content)
    with _draft(caller, is_asked) as draft:
        file = _file(caller, draft, given.target or "memory")
        session = caller.situation.session if settings.scope == "session" else ""
        keyed = draft.find_key(given.key, file, session) if given.key else None
        fields = _fields(caller, given, keyed, given.content)
        fields |= validated(settings, key=given.key or None)
        fields |= {"requested": True, "quote": mask(given.quote)[:_QUOTE_CHARS]} if is_asked else {}
        defaults = {"importance": settings.importance, "learned_in": caller.situation.session}
        entry = draft.add(file=file, session=session, defaults=defaults, **fields)
    if draft.suggestions:
        return _suggested(caller, given.quote, entry)
    edit = draft.edits.get(entry.id)
    return _done("Already stored." if edit is None else "Updated." if edit.before else "Stored.", entry)


def update(caller: Caller, given: arguments.Update) -> Result:
    """Change what is given of one entry."""
    is_asked = caller.asked(given.quote, f"{caller.entry(given.id).text}\n{given.content or ''}")
    with _draft(caller, is_asked) as draft:
        entry = caller.entry(given.id)
        fields = _fields(caller, given, entry, given.content or None)
        if not fields and not given.target:
            raise InvalidInput("Say what to change: content, target, importance, tags, title or pinned.")
        if given.target and (file := _file(caller, draft, given.target)) != entry.file.removesuffix(OVERFLOW):
            fields["file"] = file
        wanted = draft.revised(entry, **fields)
        # The draft lets tags through, as learning adds them; here every field is the person's.
        if entry.owner == "human" and not is_asked and wanted.text == entry.text and wanted != entry:
            draft.suggest([Edit(entry, wanted)], "A model proposes this change.")
        else:
            entry = draft.update(entry.id, **fields)
    if draft.suggestions:
        return _suggested(caller, given.quote, entry)
    return _done("Updated." if draft.edits else "It is like that already.", entry)


def forget(caller: Caller, given: arguments.Forget) -> Result:
    """Remove one entry."""
    with _draft(caller, caller.asked(given.quote, caller.entry(given.id).text)) as draft:
        entry = caller.entry(given.id)
        draft.remove(entry.id)
    if draft.suggestions:
        return _suggested(caller, given.quote, entry)
    return answer(
        "Forgotten. The user can bring it back with `memvault undo`.", [forgotten(entry.id)], [entry]
    )


def consolidate(caller: Caller, given: arguments.Consolidate) -> Result:
    """Tidy the vault now."""
    report = caller.vault.learning.consolidate(dry_run=given.dry_run, model=caller.model)
    return answer(as_data(" ".join([report.summary(), *report.problems]))[:1_000])


@contextmanager
def _draft(caller: Caller, is_asked: bool) -> Iterator[Draft]:
    with caller.vault.change(Author("tool", "auto", caller.situation.session), on_request=is_asked) as draft:
        yield draft


def _fields(
    caller: Caller, given: arguments.Details, entry: Entry | None, text: str | None
) -> dict[str, Any]:
    details = {name: getattr(given, name) for name in ("importance", "tags", "title", "pinned")}
    return validated(
        caller.vault.settings, entry, text=text, **{n: v for n, v in details.items() if v is not UNSET}
    )


def _file(caller: Caller, draft: Draft, target: str) -> str:
    if target == "user":
        return USER
    is_local = target == "project" or caller.vault.settings.scope == "workspace"
    return draft.project(caller.situation.workspace) if is_local else MEMORY


def _done(message: str, entry: Entry) -> Result:
    return answer(message, [preview(entry)], [entry])


def _suggested(caller: Caller, quote: str, entry: Entry) -> Result:
    message = (
        f"Not changed: a person wrote entry {as_data(entry.id)}, so this is only a suggestion. "
        "Tell the user that it waits in `memvault review`."
    )
    if caller.situation.said:
        message += " The quote is too short, or is not in the user's current message." if quote else ""
        message += " If they did ask for it in this turn, call again with their exact words as `quote`."
    return answer(message, [], [entry])
