"""The tools that change memory. A person's words change only with that person's consent."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from msgspec import UNSET

from vault.entries.change import Author, Edit
from vault.entries.entry import Entry
from vault.entries.validation import require_writable, validated
from vault.errors import Conflict, InvalidInput
from vault.recall.inject.authority import TOOL
from vault.recall.inject.wording import forgotten
from vault.text.fence import as_data
from vault.text.secrets import mask
from vault.tools import arguments
from vault.tools.caller import Caller
from vault.tools.consent import consent_to, is_quoted
from vault.tools.result import ToolResult, answer, preview

if TYPE_CHECKING:
    from vault.learn.places import Wanted
    from vault.store.write.draft import Draft

_QUOTE_CHARS = 600
_REASON = "A model proposes this change."


def add(caller: Caller, given: arguments.MemoryAdd) -> ToolResult:
    """Store a fact, or replace the one that has its key."""
    vault, situation = caller.vault, caller.situation
    session = situation.session if vault.settings.scope == "session" else ""
    is_requested = is_quoted(caller, given.quote)
    older = None if given.key else vault.learning.likely_older(given.content, situation, given.subject)

    def work(draft: "Draft") -> Entry:
        file = _file(caller, draft, given.target or "memory")
        keyed = draft.find_key(given.key, file, session) if given.key else None
        if keyed and not caller.can_see(keyed):
            raise InvalidInput("That key can't be used here: choose another.")
        fields = _fields(caller, given, keyed, given.content)
        same = draft.find(fields["text"].strip(), file, session)
        if same and same.owner == "human" and keyed in (None, same) and not same.has_ended(situation.today):
            return same
        fields |= validated(vault.settings, key=given.key or None, subject=given.subject or None)
        fields |= {"requested": True, "quote": mask(given.quote)[:_QUOTE_CHARS]} if is_requested else {}
        defaults: dict[str, Any] = {"importance": vault.settings.importance, "learned_in": situation.session}
        # The link is what makes a prompt date the two against each other.
        defaults |= {"links": (older.id,)} if older and older.location.is_writable else {}
        return draft.add(file=file, session=session, chat=situation.chat, defaults=defaults, **fields)

    def done(entry: Entry, edit: Edit | None) -> ToolResult:
        if older and edit and not edit.before:
            message = f"Stored. It may replace the older entry {as_data(older.id)}: if so, forget that one."
            both = [entry, older]
            return answer(message, [preview(one, caller.wording, beside=both) for one in both], [entry])
        return _shown(
            caller, "Already stored." if edit is None else "Updated." if edit.before else "Stored.", entry
        )

    return _carry_out(caller, work, done, is_requested=is_requested)


def update(caller: Caller, given: arguments.MemoryUpdate) -> ToolResult:
    """Change what is given of one entry."""

    def work(draft: "Draft") -> Entry:
        entry = _writable(caller, given.id)
        fields = _fields(caller, given, entry, given.content or None)
        if not fields and not given.target:
            raise InvalidInput(
                "Say what to change: content, target, importance, tags, title, pinned or until."
            )
        if given.target:
            file, location = _file(caller, draft, given.target), entry.location
            fields |= {"file": file} if file != location.home or location.archived else {}
        return draft.update(entry.id, **fields)

    return _carry_out(
        caller, work, lambda e, edit: _shown(caller, "Updated." if edit else "It is like that already.", e)
    )


def forget(caller: Caller, given: arguments.MemoryForget) -> ToolResult:
    """Remove one entry."""

    def work(draft: "Draft") -> Entry:
        entry = _writable(caller, given.id)
        draft.remove(entry.id)
        return entry

    message = "Forgotten. The user can bring it back with `memvault undo`."
    return _carry_out(caller, work, lambda entry, _: answer(message, [forgotten(entry.id)], [entry]))


def consolidate(caller: Caller, given: arguments.MemoryConsolidate) -> ToolResult:
    """Tidy the vault now."""
    if not caller.situation.is_owner_alone:
        raise InvalidInput(
            "Only the vault's owner can ask for this, and not in a group. It also runs by itself."
        )
    report = caller.vault.learning.consolidate(dry_run=given.dry_run, model=caller.model)
    return answer(as_data(" ".join([report.summary(), *report.problems]))[:1_000])


def _carry_out(
    caller: Caller,
    work: Callable[["Draft"], Entry],
    done: Callable[[Entry, Edit | None], ToolResult],
    *,
    is_requested: bool = False,
) -> ToolResult:
    """Do `work` as one change, or leave it in review if it needs a consent that can't be had.

    It is tried on a draft that is never written first, as nobody may be asked while the vault is locked.
    """
    vault, author = caller.vault, Author(TOOL, "auto", caller.situation.session)
    with vault.rehearsal(author, on_request=True) as draft:
        entry = work(draft)
        planned = draft.edits.get(entry.id)
    if planned is None:
        return done(entry, None)
    consent = consent_to(caller, planned) if _needs_consent(caller, planned, is_requested) else "given"
    untouched = [planned.before] if planned.before else []
    if consent == "refused":
        return answer("Not changed: the user said no.", [], untouched)
    with vault.change(author, on_request=True) as draft:
        if consent == "given":
            entry = work(draft)
            edit = draft.edits.get(entry.id)
            if edit and edit.before != planned.before and _needs_consent(caller, edit, is_requested):
                raise Conflict(
                    "The entry was changed in the meantime, so it is left as it is: read it again."
                )
        else:
            is_disputed = planned.before and planned.before.text != (planned.after and planned.after.text)
            draft.suggest([planned], _REASON, "conflict" if is_disputed else "suggestion")
    if consent == "given":
        return done(vault.lookup(entry.id) or entry, edit)
    return answer(
        "Not changed: the user did not confirm it, so this is only a suggestion. "
        "Tell them that it waits in `memvault review`.",
        [],
        untouched,
    )


def _needs_consent(caller: Caller, edit: Edit, is_requested: bool) -> bool:
    before, after = edit.before, edit.after
    if caller.vault.settings.approve and edit.files:
        return True
    if before and (before.owner == "human" or (before.requested and edit.files)):
        return True
    # Beside a paste or a notice, a fact about "the user" may be somebody else's.
    is_about_them = bool(after and edit.files and after.location.is_about_a_person)
    return is_about_them and bool(caller.situation.attached) and not is_requested


def _writable(caller: Caller, name: str) -> Entry:
    entry = caller.entry(name)
    require_writable(entry)
    return entry


def _fields(
    caller: Caller, given: arguments.AddOrUpdate, entry: Entry | None, text: str | None
) -> dict[str, Any]:
    details = {name: getattr(given, name) for name in arguments.DETAILS}
    return validated(
        caller.vault.settings, entry, text=text, **{n: v for n, v in details.items() if v is not UNSET}
    )


def _file(caller: Caller, draft: "Draft", target: str) -> str:
    from vault.learn.places import file_for

    wanted: Wanted = "profile" if target == "user" else "project" if target == "project" else "notes"
    return file_for(caller.vault, draft, caller.situation, wanted)


def _shown(caller: Caller, message: str, entry: Entry) -> ToolResult:
    return answer(message, [preview(entry, caller.wording)], [entry])
