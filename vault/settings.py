"""Settings: one TOML file in the user's config folder, overridden by `MEMVAULT_*` variables.

They never come from the vault, because a cloned vault must not be able to name a model URL.
"""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from vault.errors import InvalidInput, WriteFailed

_PREFIX = "MEMVAULT_"
_Count = Annotated[int, msgspec.Meta(ge=0)]
_Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e9)]


class Link(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A Markdown file or folder that is read where it lies."""

    path: str
    workspace: str = ""
    everywhere: bool = False
    cues: bool = False


class Settings(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Every default that a user can change; docs/settings.md explains each."""

    dir: str = "~/.memvault"
    importance: Annotated[int, msgspec.Meta(ge=1, le=10)] = 5
    scope: Literal["global", "workspace", "session"] = "global"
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
    rerank: bool = True
    rerank_timeout: _Seconds = 2.0
    cold_start_timeout: _Seconds = 5.0
    embeddings: bool = True
    embedding_model: str = "Xenova/all-MiniLM-L6-v2"

    capture: bool = True
    no_capture: tuple[str, ...] = ()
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


def settings_path() -> Path:
    """The settings file, which need not exist."""
    if named := os.environ.get(f"{_PREFIX}CONFIG"):
        return Path(named).expanduser()
    from platformdirs import user_config_path

    return user_config_path("memvault", appauthor=False) / "settings.toml"


def load_settings(**overrides: object) -> Settings:
    """The file's settings, then the environment's, then `overrides`."""
    path = settings_path()
    from_file = {key.upper().removeprefix(_PREFIX).lower(): value for key, value in _read(path).items()}
    from_environment = {
        field: value
        for field in Settings.__struct_fields__
        if (value := os.environ.get(_PREFIX + field.upper()))
    }
    values: dict[str, object] = {}
    layers = {str(path): from_file, f"a {_PREFIX}* variable": from_environment, "the options": overrides}
    for origin, layer in layers.items():
        values |= {key: _switch(key, value) for key, value in layer.items()}
        try:
            settings = msgspec.convert(values, Settings, strict=False)
        except msgspec.ValidationError as error:
            raise InvalidInput(f"Bad setting in {origin}: {error}") from None
    return settings


def save_setting(key: str, value: object) -> None:
    """Set one key in the settings file, keeping the user's other keys and comments."""
    import tomlkit

    from vault.system.atomic import write_atomically

    path = settings_path()
    _read(path)  # names the file if it can't be parsed
    document = tomlkit.parse(path.read_text("utf-8-sig") if path.exists() else "")
    document[key] = value
    try:
        write_atomically(path, tomlkit.dumps(document).encode())
    except OSError as error:
        raise WriteFailed(f"Can't write {path}: {error.strerror}") from None


def _switch(key: str, value: object) -> object:
    """Accept the words that people type for a switch, and a list with commas."""
    if isinstance(value, str) and Settings.__annotations__.get(key) is bool:
        return {"on": True, "yes": True, "off": False, "no": False}.get(value.lower(), value)
    if isinstance(value, str) and Settings.__annotations__.get(key) in (tuple[str, ...], tuple[Link, ...]):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value


def _read(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    import tomllib

    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InvalidInput(f"Can't read the settings in {path}: {error}") from None
