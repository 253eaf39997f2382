"""What every installer needs: the command that starts memvault, and plugin folders to copy and compare."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from vault.settings import load_settings
from vault.system.atomic import write_atomically


class Pin(NamedTuple):
    """The vault and interpreter that a host was told to use, and what else is amiss in how it was told."""

    folder: Path
    python: str
    faults: tuple[str, ...] = ()


def folder_from(variable: str, default: Path) -> Path:
    """The folder that an environment variable names, else `default`."""
    return Path(os.environ.get(variable, "").strip() or default).expanduser().absolute()


def model_warnings(host: str) -> list[str]:
    """For a host whose model can't be borrowed."""
    warning = f"{host} lends no model, so until llm_url is set only “remember that …” is learned from turns."
    return [] if load_settings().llm_url else [warning]


def copy_plugin(shipped: Path, target: Path) -> None:
    """Give a host its own copy of a plugin, so that it still starts if memvault is moved or removed."""
    for path in _differing(shipped, target):
        write_atomically(target / path.name, path.read_bytes())


def plugin_faults(shipped: Path, target: Path) -> tuple[str, ...]:
    """A line if the copy is not what this version ships."""
    return (f"the plugin in {target} is missing or out of date",) if _differing(shipped, target) else ()


def remove_plugin(target: Path) -> bool:
    """Delete the copy; whether there was one."""
    if existed := target.exists():
        shutil.rmtree(target)
    return existed


def _differing(shipped: Path, target: Path) -> list[Path]:
    copies = {path: target / path.name for path in shipped.iterdir() if path.is_file()}
    return [p for p, copy in copies.items() if not copy.exists() or copy.read_bytes() != p.read_bytes()]
