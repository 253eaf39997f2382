"""Reading what a model proposes to store, change or forget."""

from typing import Any, Literal, NamedTuple

import msgspec

from vault.learn.hand_offs import HandOff
from vault.learn.reply_fields import PLACEHOLDER, Description, id_of, labels_of, line_of, text_of, truth_of
from vault.llm.model import Reply
from vault.llm.replies import listed_under, object_under, unusable

Action = Literal["add", "again", "update", "forget"]

_MAX_READ = 100
_MAX_LINE_CHARS = 200
_ACTIONS: dict[str, Action] = {
    "add": "add",
    "again": "again",
    "update": "update",
    "forget": "forget",
    "delete": "forget",
    "remove": "forget",
}


class Operation(msgspec.Struct, frozen=True, kw_only=True):
    """One proposed change. `importance` is `None` if the model gave none."""

    action: Action
    kind: str = ""  # "rule", "wish", "fact", "decision" or "lesson"
    id: str = ""
    text: str = ""
    quote: str = ""
    target: str = ""
    under: str = ""  # a heading
    importance: int | None = None
    context: str = ""
    keywords: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    description: Description = Description()


class Relabelling(NamedTuple):
    """New tags and context for an entry that a new fact sheds light on."""

    id: str
    tags: tuple[str, ...]
    context: str


class OffTheRecord(NamedTuple):
    """The words by which the user asked that a turn, or its whole session, not be saved."""

    quote: str
    is_for_session: bool


class Proposals(msgspec.Struct, frozen=True):
    """Everything in one reply. Skills are in the shape of `skills.json`."""

    operations: list[Operation]
    related: list[Relabelling]
    skills: list[dict[str, str]]
    off_the_record: list[OffTheRecord]
    hand_off: HandOff | None


def read_proposals(reply: Reply) -> Proposals:
    """Whatever is well-formed in a reply. Raises `ModelError` if it neither proposes nor declines."""
    listed = listed_under("operations", reply.text)
    skills = [item for item in listed_under("skills", reply.text) or () if item.get("content") != PLACEHOLDER]
    operations = [operation for item in (listed or [])[:_MAX_READ] if (operation := _operation(item))]
    off_the_record = [
        OffTheRecord(quote, _is_true(item.get("session")))
        for item in listed or ()
        if item.get("op") == "off_record" and (quote := text_of(item.get("quote"))) not in ("", PLACEHOLDER)
    ]
    hand_off = _hand_off(object_under("handoff", reply.text) or {})
    if not (operations or skills or off_the_record or hand_off) and (listed != [] or reply.truncated):
        raise unusable(reply)
    related = [
        Relabelling(id_of(item.get("id")), labels_of(item.get("tags")), _context(item))
        for item in listed_under("related", reply.text) or ()
    ]
    keys = ("name", "description", "whenToUse", "content")
    shaped = [{key: text for key in keys if (text := text_of(item.get(key)))} for item in skills]
    return Proposals(operations, related, shaped, off_the_record, hand_off)


def _operation(item: dict[str, Any]) -> Operation | None:
    action = _ACTIONS.get(text_of(item.get("op") or item.get("action")).lower())
    if action is None or PLACEHOLDER in (item.get("text"), item.get("quote")):
        return None
    kind = text_of(item.get("kind")).lower() or "rule" * _is_true(item.get("rule"))
    # Only asking again makes a habit, whatever the model calls the first time.
    kind = "wish" if kind == "habit" else kind
    return Operation(
        action=action,
        kind=kind,
        id=id_of(item.get("id")),
        text=text_of(item.get("text") or item.get("content")),
        quote=text_of(item.get("quote")),
        target=text_of(item.get("target")).lower(),
        under=line_of(item.get("under"), _MAX_LINE_CHARS),
        importance=_importance(item.get("importance")),
        context=_context(item),
        keywords=labels_of(item.get("keywords")),
        tags=labels_of(item.get("tags")),
        links=_ids(item.get("links")),
        description=Description.read(item | {"rule": kind == "rule"}),
    )


def _hand_off(item: dict[str, Any]) -> HandOff | None:
    if (text := text_of(item.get("text"))) in ("", PLACEHOLDER):
        return None
    return HandOff(text, _is_true(item.get("done")), Description.read(item).cues, _ids(item.get("closes")))


def _context(item: dict[str, Any]) -> str:
    return line_of(item.get("context"), _MAX_LINE_CHARS)


def _ids(value: object) -> tuple[str, ...]:
    return tuple(map(id_of, value)) if isinstance(value, list) else ()


def _is_true(value: object) -> bool:
    return truth_of(value) is True


def _importance(value: Any) -> int | None:
    try:
        return min(max(round(float(value)), 1), 10)
    except (TypeError, ValueError, OverflowError):
        return None
