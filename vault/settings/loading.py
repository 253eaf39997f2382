"""Putting the settings together from the file, the environment and a caller's options.

A setting that can't be used is named and passed over. Where its default would keep or send more than
the user may have wanted, the most careful value holds in its place.
"""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from vault.errors import InvalidInput
from vault.settings.file import read_file, settings_path
from vault.settings.names import PREFIX, key_for, likely_key, mistyped_key, unknown, variable_for
from vault.settings.schema import EVERY_FOLDER, TYPES, Settings, checked

_CAREFUL: dict[str, tuple[dict[str, object], str]] = {
    **{key: ({key: False}, f"`{key}` is off") for key, kind in TYPES.items() if kind is bool},
    "dir": ({"dir": ""}, "the vault's folder is unknown"),
    "scope": ({"scope": "session"}, "what a model writes stays in its session"),
    "no_capture": ({"capture": False}, "no turn is kept anywhere"),
    "keep_apart": ({"keep_apart": (EVERY_FOLDER,)}, "every folder is kept apart"),
    "approve": ({"approve": True}, "all that is learned waits in review"),
    "session_days": ({"capture": False, "session_days": 36_500}, "no turn is kept or dropped"),
    "llm_url": ({"llm_url": "", "borrow_model": False}, "no model is asked"),
    "daily_tokens": ({"daily_tokens": 0}, "nothing is spent in the background"),
}


class _Fault(NamedTuple):
    """A setting that can't be used. `key` is the one that was meant, if that can be told."""

    key: str | None
    message: str


class _Layer(NamedTuple):
    values: dict[str, Any]
    faults: list[_Fault]


def load_settings(**overrides: object) -> Settings:
    """The file's settings, then the environment's, then `overrides`. `problems` names any that are broken.

    Raises `InvalidInput` for a bad override, and for a broken `dir` that nothing overrides, since memory
    must not go to a folder that the user did not choose.
    """
    settings = inspect_settings(**overrides)
    if not settings.dir:
        raise InvalidInput(" ".join(settings.problems))
    return settings


def inspect_settings(**overrides: object) -> Settings:
    """As `load_settings`, for showing or mending them: `dir` is empty if it is broken."""
    options = _Layer({}, [])
    for key, value in overrides.items():
        _take(options, key, value, "in the options")
    if options.faults:
        raise InvalidInput(options.faults[0].message)
    values: dict[str, Any] = {}
    broken: set[str] = set()
    faults: list[_Fault] = []
    for layer in (_from_file(), _from_environment(), options):
        values |= layer.values
        broken = (broken - layer.values.keys()) | _broken_keys(layer)
        faults += layer.faults
    for key in broken:
        values |= _CAREFUL[key][0]
    settings = Settings(**values)
    for message in dict.fromkeys(fault.message for fault in faults):
        keys = dict.fromkeys(fault.key for fault in faults if fault.message == message)
        effects = "; ".join(_CAREFUL[key][1] for key in keys if key and key in broken)
        settings.problems.append(f"{message} Until it is mended, {effects}." if effects else message)
    return settings


def _broken_keys(layer: _Layer) -> set[str]:
    """The keys that need their careful value. Beside a good `dir`, a name that resembles it does no harm."""
    keys = {fault.key for fault in layer.faults if fault.key in _CAREFUL}
    return keys - ({"dir"} & layer.values.keys())


def _from_file() -> _Layer:
    layer, where = _Layer({}, []), f"in {settings_path()}"
    try:
        values, unparsed = read_file()
    except InvalidInput as error:
        return _Layer(
            {}, [_Fault(key, str(error)) for key in ("dir", "no_capture", "keep_apart", "scope", "llm_url")]
        )
    for name, value in values:
        _take(layer, name, value, where)
        layer.faults.extend(_misplaced(name, value, where))
    for part in unparsed:
        keys = [key for key in map(likely_key, part.names) if key]
        if part.text.lstrip().startswith("[[links"):
            keys = [key for key in keys if key != "dir"]  # a link's `path`
        about = f" (`{keys[0]}`)" if keys else ""
        advice = "write key = 'value', with any text in single quotes."
        message = f"Line {part.line}{about} {where} is not valid TOML: {advice}"
        layer.faults.extend([_Fault(key, message) for key in keys] or [_Fault(None, message)])
    return layer


def _misplaced(table: str, value: object, where: str) -> Iterator[_Fault]:
    """The settings that stand under a table's heading, where TOML makes them part of that table."""
    for row in value if isinstance(value, list) else [value]:
        for name in row if isinstance(row, dict) else ():
            key = mistyped_key(name) or mistyped_key(f"{table}_{name}")
            if key := key or (None if table == "links" else likely_key(name)):
                advice = f"write it as `{key}`, above the first heading."
                yield _Fault(key, f"`{name}` {where} stands under [{table}]: {advice}")


def _from_environment() -> _Layer:
    layer, where = _Layer({}, []), "in the environment"
    for name, value in os.environ.items():
        if not (value and name.startswith(PREFIX)) or name == f"{PREFIX}CONFIG":
            continue
        if key_for(name) in TYPES:
            _take(layer, name, value, where)
        elif meant := mistyped_key(name):  # people also keep variables of their own under this prefix
            layer.faults.append(_Fault(meant, f"`{name}` {where} {unknown(variable_for(meant))}"))
    return layer


def _take(layer: _Layer, name: str, value: object, where: str) -> None:
    """Put a value in the layer, or else a fault that says why it can't be used."""
    if (key := key_for(name)) not in TYPES:
        meant = likely_key(name)
        layer.faults.append(_Fault(meant, f"`{name}` {where} {unknown(meant)}"))
        return
    try:
        value = checked(key, value)
    except ValueError as error:
        layer.faults.append(_Fault(key, f"`{name}` {where} {error}."))
        return
    if key == "links":  # each table comes by itself from a file with a broken line
        layer.values[key] = (*layer.values.get(key, ()), *value)
    elif layer.values.setdefault(key, value) != value:
        del layer.values[key]
        layer.faults.append(_Fault(key, f"`{name}` {where} is set twice."))
