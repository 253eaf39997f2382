"""Where other programs keep their memory on this machine."""

from pathlib import Path

from vault.hosts.dsh import dsh_home, mounted_memory_plugins
from vault.hosts.hermes import hermes_home
from vault.hosts.install.common import folder_from
from vault.importers.readers.dsh_logs import LOG_GLOB


def hermes_homes() -> list[Path]:
    """Hermes's home and its profiles, also when `HERMES_HOME` names one of the profiles."""
    home = hermes_home()
    root = home.parent.parent if home.parent.name == "profiles" else home
    return list(dict.fromkeys([home, root, *sorted(root.glob("profiles/*/"))]))


def mounted_imemory() -> list[Path]:
    """The folders that a mounted imemory writes to."""
    plugins = mounted_memory_plugins()
    named = (
        config.get("memDir") or "imemory" for name, config in plugins.items() if "imemory" in name.lower()
    )
    return [dsh_home() / Path(str(folder)).expanduser() for folder in named]


def dsh_stores(home: Path) -> list[Path]:
    """The memory plugins' stores and the session logs in a DSH home."""
    stores = ("memory.json", "storages/memory.json", "memory-amem/notes", "imemory")
    has_logs = any(home.glob(f"sessions/*/*/{LOG_GLOB}"))
    return [home / name for name in stores if (home / name).exists()] + [home / "sessions"] * has_logs


def usual_stores() -> list[Path]:
    """Everything that `import` can read, in the places where its program keeps it by default."""
    home = Path.home()
    places = [
        *dsh_stores(dsh_home()),
        *mounted_imemory(),
        home / ".dsh" / "memory-amem" / "notes",
        home / ".dsh-memory" / "memories.json",
        *(hermes / part for hermes in hermes_homes() for part in ("memories", "state.db")),
        *sorted(folder_from("CLAUDE_CONFIG_DIR", home / ".claude").glob("projects/*/memory/")),
        *sorted(home.glob(".openclaw/workspace*/")),
    ]
    return [place for place in dict.fromkeys(places) if place.is_file() or any(place.glob("[!.]*"))]
