"""What every installer needs: finding its agent, saying what will be spent, and copying a plugin."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from vault.settings import inspect_settings
from vault.system.atomic import write_atomically


class Pin(NamedTuple):
    """The vault and interpreter that a host's settings name, with whatever is missing or out of date there."""

    folder: Path
    python: str
    faults: tuple[str, ...] = ()


def folder_from(variable: str, default: Path) -> Path:
    """The folder that an environment variable names, else `default`."""
    return Path(os.environ.get(variable, "").strip() or default).expanduser().absolute()


def is_on_machine(program: str, home: Path) -> bool:
    """Whether an agent's program is on the PATH, or it has a home folder. Nothing is run."""
    return home.is_dir() or shutil.which(program) is not None


def spending_line(model: str) -> str:
    """What borrowing a host's model will cost, and how to stop it. `model` is such as "Codex's model".

    A host lends its model only if an `install` that printed this line has marked its settings.
    """
    settings = inspect_settings()
    when = "Unless llm_url is set, learning" if settings.borrow_model else "Once borrow_model is on, learning"
    return (
        f"{when} runs in the background on {model}, on your account, up to {settings.daily_tokens:,} tokens "
        "a day. To stop that: memvault config borrow_model false"
    )


def copy_plugin(shipped: Path, target: Path, *also: Path) -> None:
    """Copy a plugin's folder, and `also` these files, so that its host still starts if memvault is removed."""
    for path in _differing(shipped, target, also):
        write_atomically(target / path.name, path.read_bytes())


def plugin_faults(shipped: Path, target: Path, *also: Path) -> tuple[str, ...]:
    """A line if the copy is not what this version ships."""
    return (f"the plugin in {target} is missing or out of date",) if _differing(shipped, target, also) else ()


def remove_plugin(target: Path) -> bool:
    """Delete the copy; whether there was one."""
    if existed := target.exists():
        shutil.rmtree(target)
    return existed


def _differing(shipped: Path, target: Path, also: tuple[Path, ...]) -> list[Path]:
    copies = {path: target / path.name for path in (*shipped.iterdir(), *also) if path.is_file()}
    return [p for p, copy in copies.items() if not copy.exists() or copy.read_bytes() != p.read_bytes()]
