"""Mounting the plugin in DeepSeek Harness, through the patch file that all its profiles read."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from vault.errors import InvalidInput, UnreadableFile
from vault.hosts.install.common import LastSession, Pin, folder_from, is_on_machine, newest, spending_line
from vault.hosts.install.config_file import ConfigFile, KeyPath
from vault.hosts.install.plugin import Plugin
from vault.hosts.install.replaced import Replaced
from vault.hosts.runtime.loose_json import items_at, value_at
from vault.settings import load_settings

PLUGIN = Path(__file__).with_name("plugin")
_ID = "memvault"
_PACKAGE = "dsh-memvault"
_PATCH = "cordis.patch.yml"
_ABOUT_MEMORY = re.compile(r"memory|amem\b|mem0|memos\b|mnemo", re.I)


def dsh_home() -> Path:
    """DSH's home folder, which need not exist."""
    return folder_from("DSH_HOME", Path.home() / ".dsh")


def is_present() -> bool:
    """Whether DSH is on this machine."""
    return is_on_machine("dsh", dsh_home())


def mounted_memory_plugins() -> dict[str, dict[str, Any]]:
    """Other memory plugins that any profile mounts, by package or file name, each with its config."""
    found: dict[str, dict[str, Any]] = {}
    for profile in sorted(dsh_home().glob("profiles/*/")) or [dsh_home()]:
        for row in _rows_of(profile).values():
            name = re.split(
                r"[/\\]", re.sub(r"([/\\](lib|dist|index))*\.[cm]?js$", "", str(row.get("name")))
            )[-1]
            if _ABOUT_MEMORY.search(name) and row.get("disabled") is not True:
                config = row.get("config")
                found[name] = found.get(name, {}) | (config if isinstance(config, dict) else {})
    return found


def install(folder: Path) -> list[str]:
    """Mount the plugin for every profile. Settings that the user added to its row stay."""
    patch = _patch()
    name = (_plugin().folder / "index.mjs").as_uri()
    config = {"python": sys.executable, "memDir": str(folder)}
    lines = []
    if row := _our_row(patch):
        replaced = Replaced(patch, row, _ID)
        is_theirs = replaced or not _is_our_copy(patch, row)
        lines += ["Your own row with the id memvault comes back when you uninstall."] if is_theirs else []
        for *keys, value in [("name", name), *(("config", *item) for item in config.items())]:
            if is_theirs:
                replaced.set(keys, value)
            else:
                patch.set([*row, *keys], value)
    else:
        patch.append([], {"insert": [{"id": _ID, "name": name, "config": config}]})
    lines += _plugin().install(folder)
    patch.save()
    return [
        f"DSH remembers in {folder} from its next start. The plugin is mounted in {patch.path}.",
        *lines,
        spending_line("DSH's model"),
    ]


def uninstall() -> list[str]:
    """Unmount the plugin."""
    patch = _patch()
    row = _our_row(patch)
    if (is_mounted := _is_our_copy(patch, row)) and not Replaced(patch, row, _ID).restore():
        patch.remove(row)
        patch.save()
    return [f"Removed the plugin from {dsh_home()}."] if _plugin().uninstall() or is_mounted else []


def pins() -> list[Pin]:
    """What `install` set up, if it did."""
    patch = _patch()
    if not (row := _our_row(patch)):
        return []
    from vault.tools.arguments import snake_case

    given = patch.get(*row, "config")
    config = {snake_case(key): value for key, value in given.items()} if isinstance(given, dict) else {}
    python, named = config.pop("python", "python3"), config.pop("mem_dir", None) or load_settings().dir
    config.pop("await_learning", None)
    faults = _plugin().faults()
    try:
        load_settings(**config)
    except InvalidInput as error:
        faults += (f"correct the plugin's row in {patch.path} ({error})",)
    return [Pin(dsh_home() / Path(str(named)).expanduser(), str(python), patch.path, faults)]


def last_session() -> LastSession | None:
    """The latest session in the host's own records."""
    found = newest(dsh_home().glob("sessions/*/*/session*.jsonl*"))
    return LastSession(found[0], found[1].parent.name) if found else None


def warnings(folder: Path) -> list[str]:
    """What works against the plugin."""
    found = [
        f"{name} is mounted in DSH too, so memories would be injected twice and tools may clash: "
        "bring its store over with `memvault import`, then remove it."
        for name in mounted_memory_plugins()
    ]
    for profile in sorted(dsh_home().glob("profiles/*/")):
        if _PACKAGE in _bundles(profile):
            found.append(f"Profile {profile.name} also has the bundle: remove it there with `dsh plugin`.")
    if value_at(_rows_of(dsh_home()), _ID, "disabled") is True:
        found.append(f"The plugin is disabled in {dsh_home() / _PATCH}, so nothing reaches {folder}.")
    return found


def _patch() -> ConfigFile:
    return ConfigFile(dsh_home() / _PATCH, list)


def _plugin() -> Plugin:
    return Plugin(dsh_home(), "memvault-plugin", (PLUGIN,), mark="engine.mjs")


def _is_our_copy(patch: ConfigFile, row: KeyPath) -> bool:
    """Or else the user has mounted something under our id."""
    return str(patch.get(*row, "name")).endswith("/memvault-plugin/index.mjs")


def _our_row(patch: ConfigFile) -> KeyPath:
    for step in range(len(patch.data)):
        for position, row in enumerate(items_at(patch.data, step, "insert")):
            if value_at(row, "id") == _ID:
                return [step, "insert", position]
    return []


def _bundles(profile: Path) -> list[str]:
    return list(map(str, items_at(_read(profile / "package.json", dict), "dsh", "profile", "bundles")))


def _rows_of(profile: Path) -> dict[str, dict[str, Any]]:
    """The rows that a profile's layers insert, by id, with later layers' changes."""
    rows: dict[str, dict[str, Any]] = {}
    for step in _patch_steps(profile):
        for row in items_at(step, "insert"):
            if isinstance(row, dict):
                rows[str(row.get("id", row.get("name")))] = row
        if (changed := str(value_at(step, "id"))) in rows:
            rows[changed] |= step
    return rows


def _patch_steps(profile: Path) -> Iterator[Any]:
    for bundle in _bundles(profile):
        yield from _read(profile / "node_modules" / bundle / _PATCH, list) or [{"insert": [{"name": bundle}]}]
    yield from _read(profile / _PATCH, list)
    yield from _read(dsh_home() / _PATCH, list)


def _read(path: Path, root: type[dict[Any, Any]] | type[list[Any]]) -> Any:
    with suppress(UnreadableFile):  # DSH mounts nothing from it either, and says why
        return ConfigFile(path, root).data
    return root()
