"""Which settings there are, and which values each takes."""

import os
import re
from functools import cached_property
from typing import Annotated, Any, Literal

import msgspec

_Count = Annotated[int, msgspec.Meta(ge=0)]
_Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
_Importance = Annotated[int, msgspec.Meta(ge=1, le=10)]
_Scope = Literal["global", "workspace", "session"]

EVERY_FOLDER = "*"  # what `keep_apart` holds while it is broken; nobody can set it


class Link(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A Markdown file or folder that is read where it lies."""

    path: str
    workspace: str = ""
    everywhere: bool = False
    cues: bool = False
    exclude: tuple[str, ...] = ()


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, dict=True):
    """Every default that a user can change; docs/settings.md explains each."""

    dir: str = "~/.memvault"
    importance: _Importance = 5
    scope: _Scope = "global"
    max_entry_chars: _Count = 12_000
    lock_timeout: _Seconds = 10.0
    timezone: str = ""
    owner_ids: tuple[str, ...] = ()
    sync_people: bool = False
    links: tuple[Link, ...] = ()

    recall_entries: _Count = 6
    recall_chars: _Count = 4_000
    opener_chars: _Count = 4_500
    inject: bool = True
    guards: bool = True
    notices: bool = True
    rerank: bool = True
    rerank_timeout: _Seconds = 2.0
    cold_start_timeout: _Seconds = 5.0
    embeddings: bool = True
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"

    capture: bool = True
    no_capture: tuple[str, ...] = ()
    keep_apart: tuple[str, ...] = ()
    approve: bool = False
    linking: bool = True
    learn_cooldown: _Seconds = 300.0
    consolidate_hours: _Seconds = 6.0
    session_days: _Count = 180

    llm_url: str = ""
    llm_model: str = ""
    llm_key: str = ""
    harness_model: str = ""
    borrow_model: bool = True
    daily_tokens: _Count = 400_000

    @cached_property
    def problems(self) -> list[str]:
        """One line for each setting that `load_settings` could not use, with what holds in its place."""
        return []


TYPES: dict[str, Any] = Settings.__annotations__

_GROUPED = re.compile(r"\d{1,3}([,_]\d{3})+")  # as our own messages write a count: 400,000
_SWITCH_WORDS = {"on": True, "yes": True, "off": False, "no": False}
_TAKEN_BY_TYPE: dict[object, str] = {
    bool: "true or false",
    str: "a text",
    _Count: "a whole number, 0 or more",
    _Seconds: "a number, 0 or more",
    _Importance: "a whole number from 1 to 10",
    _Scope: "global, workspace or session",
    tuple[str, ...]: "a list of texts",
    tuple[Link, ...]: "a list of tables, each with a `path`, as `memvault link` writes it",
}
_FOLDERS = "a list of folders, each by its full path or from ~"
_TAKEN_BY_KEY = {
    "dir": "a folder's path",
    "timezone": "a time zone's name, such as Europe/Lisbon",
    "no_capture": _FOLDERS,
    "keep_apart": _FOLDERS,
}


def checked(key: str, value: object) -> Any:
    """A value as the setting holds it, from any form that people type.

    The `ValueError` for a bad one says what the setting takes, and never repeats the value, which may be a key.
    """
    try:
        converted = msgspec.convert(_from_typed(TYPES[key], value), TYPES[key], strict=False)
        if _makes_sense(key, converted):
            return converted
    except (msgspec.ValidationError, ValueError):
        pass
    raise ValueError(f"takes {_TAKEN_BY_KEY.get(key) or _TAKEN_BY_TYPE[TYPES[key]]}")


def is_list(key: str) -> bool:
    """Whether a setting holds several values."""
    return TYPES[key] in (tuple[str, ...], tuple[Link, ...])


def _from_typed(wanted: object, value: object) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if wanted is bool and isinstance(value, str):
        return _SWITCH_WORDS.get(value.strip().lower(), value.strip())
    if wanted is _Count and isinstance(value, str) and _GROUPED.fullmatch(value):
        return re.sub(r"\D", "", value)
    if wanted not in (tuple[str, ...], tuple[Link, ...]):
        return value
    items = list_from_text(value) if isinstance(value, str) else [value] if type(value) is int else value
    if not isinstance(items, list | tuple):
        return items
    # A gateway's user ids are often numbers.
    return [str(item) if type(item) is int else _from_typed(str, item) for item in items]


def list_from_text(text: str) -> list[object]:
    """The items of a list that is written with commas, or as in TOML."""
    if text.lstrip().startswith("["):
        import tomllib

        try:
            return list(tomllib.loads(f"items = {text}")["items"])
        except ValueError:
            raise ValueError("takes a list, such as a,b or ['a', 'b']") from None
    return [part.strip() for part in text.split(",") if part.strip()]


def _makes_sense(key: str, value: Any) -> bool:
    if key == "dir":
        return bool(value.strip()) and _is_path(value)
    if key in ("no_capture", "keep_apart"):
        # A relative folder would protect another place in each process.
        return all(_is_path(folder) and (folder[:1] == "~" or os.path.isabs(folder)) for folder in value)  # noqa: PTH117
    return key != "timezone" or not value or _is_zone(value)


def _is_path(text: str) -> bool:
    """In double quotes, TOML turns the backslash and `n` of a Windows path into a control character."""
    return not any(character < " " for character in text)


def _is_zone(name: str) -> bool:
    import zoneinfo

    try:
        return bool(zoneinfo.ZoneInfo(name))
    except (KeyError, OSError):
        return False
