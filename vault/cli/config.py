"""The `config` command."""

import os
import sys
from contextlib import closing
from typing import TYPE_CHECKING

import click

from vault.cli.options import TEXT, json_option, text_or_stdin
from vault.cli.output import dim, print_json, print_lines, printable, warn
from vault.errors import InvalidInput

if TYPE_CHECKING:
    from vault.settings import Settings

_MODEL_KEYS = ("llm_url", "llm_model", "llm_key")


def _complete_key(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    from vault.settings.schema import TYPES

    return [key for key in TYPES if key.startswith(start)]


# Unknown options pass as values, so that `-1` is judged as one and a key that opens with a dash is not repeated.
@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("name", metavar="[KEY", type=TEXT, required=False, shell_complete=_complete_key)
@click.argument("words", metavar="[VALUE]...]", type=TEXT, nargs=-1)
@click.option("--reset", is_flag=True, help="Take KEY out of the file, so that its default holds.")
@json_option
def config(name: str | None, words: tuple[str, ...], reset: bool, as_json: bool) -> None:
    """Show or change settings.

    A list takes several values. A VALUE of `-` is read from standard input, which keeps a key out of
    your shell's history. A model is tried as soon as it is set.

    \b
      memvault config
      memvault config timezone Europe/Lisbon
      memvault config no_capture ~/clients ~/diary
      memvault config llm_key -
      memvault config timezone --reset
    """
    if name and "=" in name and not words:
        name, _, value = name.partition("=")
        words = (value,)
    if reset and (words or not name):
        raise click.UsageError("--reset takes a KEY and no VALUE.")
    if name is None:
        _show_all(as_json)
    elif reset:
        _reset(name, as_json)
    elif words:
        _set(_known_key(name), words, as_json)
    else:
        _show(_known_key(name), as_json, alone=True)


def _show_all(as_json: bool) -> None:
    from vault.settings import Settings, inspect_settings, settings_path
    from vault.settings.schema import TYPES

    settings, defaults = inspect_settings(), Settings()
    if as_json:
        print_json({key: _shown(settings, key) for key in TYPES})
    else:
        lines = [dim(f"# {settings_path()}")]
        for key in TYPES:
            line = f"{key} = {_as_text(_shown(settings, key))}"
            if variable := _overriding_variable(key):
                lines.append(f"{printable(line)}  {dim(f'# from {variable}')}")
            else:
                lines.append(
                    dim(line) if getattr(settings, key) == getattr(defaults, key) else printable(line)
                )
        print_lines(lines)
    for problem in settings.problems:
        warn(problem)


def _show(key: str, as_json: bool, *, alone: bool = False) -> "Settings":
    """Print the value that is in force, `alone` or after its key."""
    from vault.settings import inspect_settings

    settings = inspect_settings()
    value = _shown(settings, key)
    if as_json:
        print_json({key: value})
    else:
        bare = value if isinstance(value, str) else _as_text(value)
        click.echo(printable(bare if alone else f"{key} = {_as_text(value)}"))
    if variable := _overriding_variable(key):
        warn(f"{variable} is set, and overrides the file's `{key}`.")
    for problem in settings.problems:
        warn(problem)
    return settings


def _set(key: str, words: tuple[str, ...], as_json: bool) -> None:
    from msgspec.structs import replace

    from vault.settings import save_setting

    if key == "links":
        raise InvalidInput("`links` is changed with `memvault link PATH` and `memvault unlink PATH`.")
    value = _value(key, _asked_for(key) if words == ("-",) else words)
    save_setting(key, value, mending=True)
    settings = _show(key, as_json)
    if key in _MODEL_KEYS:
        _try_model(replace(settings, **{key: value}))
    elif key in ("dir", "no_capture"):
        for folder in value if isinstance(value, tuple) else [value]:
            if not _is_folder(str(folder)):
                warn(f"There is no folder {folder} yet.")


def _reset(name: str, as_json: bool) -> None:
    from vault.settings import reset_setting
    from vault.settings.names import key_for
    from vault.settings.schema import TYPES

    if reset_setting(key_for(name)) and key_for(name) not in TYPES:
        warn(f"Removed `{name}`, which is not a setting.")
    else:
        _show(_known_key(name), as_json)


def _known_key(name: str) -> str:
    from vault.settings.names import key_for, likely_key, unknown
    from vault.settings.schema import TYPES

    if key_for(name) in TYPES:
        return key_for(name)
    # A name that resembles none is not repeated: it may be an API key, typed in the wrong place.
    meant = likely_key(name)
    raise InvalidInput(
        f"`{name}` {unknown(meant)}" if meant else "No such setting: `memvault config` lists them."
    )


def _asked_for(key: str) -> tuple[str, ...]:
    """The lines of standard input, or what is typed, unseen, at a prompt."""
    text = click.prompt(key, hide_input=True, err=True) if sys.stdin.isatty() else text_or_stdin(("-",))
    if lines := tuple(filter(None, map(str.strip, text.splitlines()))):
        return lines
    raise InvalidInput(f"Standard input was empty, so `{key}` stays as it is.")


def _value(key: str, words: tuple[str, ...]) -> object:
    """The value that some words stand for, as it goes into the file."""
    from vault.settings.schema import checked, is_list, list_from_text

    if len(words) > 1 and not is_list(key):
        raise InvalidInput(f"`{key}` takes one value: put quotes around one that has spaces.")
    typed: object = words[0].strip()
    try:
        if key == "no_capture":
            named = ([word] if _is_folder(word) else list_from_text(word) for word in words)
            typed = [_full_path(str(folder)) for folders in named for folder in folders]
        elif is_list(key):
            typed = [item for word in words for item in list_from_text(word)]
        elif key == "dir" and typed:
            typed = _full_path(str(typed))
        value = checked(key, typed)
    except ValueError as error:
        raise InvalidInput(f"`{key}` {error}.") from None
    if key == "llm_url" and value and not value.lower().startswith(("http://", "https://")):
        raise InvalidInput("`llm_url` takes a URL that starts with http:// or https://.")
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _is_folder(path: str) -> bool:
    return os.path.isdir(os.path.expanduser(path))  # noqa: PTH111, PTH112 - never raise


def _full_path(folder: str) -> str:
    """Settings are read from any working directory."""
    return folder if folder.startswith("~") else os.path.abspath(folder)  # noqa: PTH100 - keeps links


def _try_model(settings: "Settings") -> None:
    from vault.doctor import try_model
    from vault.llm.client import HttpModel

    if not settings.llm_url:
        warn("No model is asked this way until `llm_url` is set.")
        return
    with closing(HttpModel(settings.llm_url, settings.llm_model, settings.llm_key)) as model:
        level, detail = try_model(model.complete, settings.llm_model)
    if level == "ok":
        click.echo(printable(f"Saved and tried: {detail}."), err=True)
    else:
        warn(f"Saved, but {detail}")


def _overriding_variable(key: str) -> str | None:
    from vault.settings.names import variable_for

    return variable_for(key) if os.environ.get(variable_for(key)) else None


def _shown(settings: "Settings", key: str) -> object:
    """A setting as plain data, without any credential."""
    import msgspec

    from vault.llm.address import shown_url
    from vault.text.secrets import mask

    value = getattr(settings, key)
    if key == "llm_key":
        return value and "(set, not shown)"
    if key == "llm_url":
        return shown_url(value)
    return mask(value) if isinstance(value, str) else msgspec.to_builtins(value)


def _as_text(value: object) -> str:
    import json

    return json.dumps(
        int(value) if isinstance(value, float) and value.is_integer() else value, ensure_ascii=False
    )
