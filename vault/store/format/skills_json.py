"""`skills.json` as a list of entries, so that skills share the history, undo and hand-edit rules.

An entry's text is one skill's JSON object, exactly as the file holds it.
"""

import json
from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any

import msgspec

from vault.store.format.document import Document
from vault.text.saved import BOM, newline_of, unix_lines

MAX_NAME_CHARS = 60
_EMPTY = '{\n  "skills": [\n  ]\n}\n'


def parse_skills(text: str, codec: str = "utf-8") -> Document:
    """Read the file; raises `ValueError`, with line and column, if it is not the expected JSON."""
    text = text if text.lstrip(BOM).strip() else _EMPTY
    try:
        json.loads(text.lstrip(BOM))
        values = msgspec.json.decode(text.lstrip(BOM), type=dict[str, msgspec.Raw])
        sections = [
            bytes(raw).decode() for raw in msgspec.json.decode(values["skills"], type=list[msgspec.Raw])
        ]
    except json.JSONDecodeError as error:
        raise ValueError(f"{error.msg} at line {error.lineno}, column {error.colno}") from None
    except (msgspec.MsgspecError, KeyError, RecursionError):
        raise ValueError('it should hold {"skills": [...]}') from None
    newline = newline_of(text)
    done = opening = _start_of_skills(text, values) + 1
    gaps = []
    for section in sections:
        begin = text.index(section, done)
        gaps.append(text[done:begin])
        done = begin + len(section)
    closing = text.index("]", done)
    return Document(
        lead=text[:opening] + (gaps[0] if gaps else f"{newline}    "),
        gaps=["", *gaps[1:]] if gaps else [],
        sections=sections,
        tail=text[done:] if gaps else f"{newline}  {text[closing:]}",
        texts=[unix_lines(section) for section in sections],
        separator=f",{newline}    ",
        newline=newline,
        codec=codec,
    )


def with_free_name(text: str, others: Iterable[str]) -> str:
    """A skill's text, with a number after its name if one of the `others` has that name."""
    name, taken = _name_in(text), set(map(_name_in, others))
    if not name or name not in taken:
        return text
    numbered = (f"{name[: MAX_NAME_CHARS - len(str(n)) - 1].rstrip('-')}-{n}" for n in count(2))
    free = next(one for one in numbered if one not in taken)
    return skill_text(skill_fields(text) | {"name": free})


def skill_text(fields: Mapping[str, Any]) -> str:
    """A skill as the file holds it. Raises `TypeError` or `ValueError` for what JSON can't hold."""
    return json.dumps(fields, ensure_ascii=False, indent=2, allow_nan=False).replace("\n", "\n    ")


def skill_fields(text: str) -> dict[str, Any]:
    """The JSON object that a skill's text holds; empty if a hand edit made it something else."""
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.MsgspecError, RecursionError):
        return {}


def _name_in(text: str) -> str:
    name = skill_fields(text).get("name")
    return name if isinstance(name, str) else ""


def _start_of_skills(text: str, values: dict[str, msgspec.Raw]) -> int:
    """Steps over the values before it, any of which might hold a look-alike."""
    done = 0
    for key, raw in values.items():
        value = bytes(raw).decode()
        start = text.index(value, text.index(":", done))
        if key == "skills":
            break
        done = start + len(value)
    return start
