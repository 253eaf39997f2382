"""`skills.json` as a list of entries, so that skills share the history, undo and hand-edit rules.

An entry's text is one skill's JSON object, exactly as the file holds it.
"""

import json

import msgspec

from vault.store.format.document import Document
from vault.text.saved import BOM, newline_of, unix_lines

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
