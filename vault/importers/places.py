"""Where other programs keep their memory on this machine."""

import os
from pathlib import Path

from vault.hosts.claude_code.files import claude_home
from vault.hosts.codex.files import codex_home
from vault.hosts.dsh import dsh_home, mounted_memory_plugins
from vault.hosts.hermes import hermes_home
from vault.hosts.install.common import folder_from
from vault.hosts.opencode import database_path, opencode_home
from vault.importers.readers import basic_memory, claude_code, openclaw, opencode_db, transcripts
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


def relocated_stores() -> list[Path]:
    """The stores that DSH's plugins were told to keep elsewhere."""
    found = mounted_imemory()
    for config in mounted_memory_plugins().values():
        settings = (("memoryPath", ""), ("storageDir", "notes"))
        found += [
            dsh_home() / Path(str(config[key])).expanduser() / part
            for key, part in settings
            if config.get(key)
        ]
    return [store for store in found if store.exists()]


def dsh_stores(home: Path) -> list[Path]:
    """The memory plugins' stores and the session logs in a DSH home."""
    stores = ("memory.json", "storages/memory.json", "memory-amem/notes", "imemory")
    has_logs = any(home.glob(f"sessions/*/*/{LOG_GLOB}"))
    elsewhere = relocated_stores() if home.resolve() == dsh_home().resolve() else []
    return [
        *(home / name for name in stores if (home / name).exists()),
        *elsewhere,
        *[home / "sessions"] * has_logs,
    ]


def mcp_graphs() -> list[Path]:
    """The MCP memory server's file where its variable names it, and beside the copies that `npx` keeps."""
    package = "_npx/*/node_modules/@modelcontextprotocol/server-memory/dist/memory.json*"
    named = [Path(path).expanduser()] if (path := os.environ.get("MEMORY_FILE_PATH")) else []
    kept = folder_from("npm_config_cache", Path.home() / ".npm").glob(package)
    return [*named, *sorted(file for file in kept if file.suffix != ".tmp")]


def transcript_stores(home: Path) -> list[Path]:
    """Where the old sessions are in the home of Claude Code, Codex or OpenCode."""
    folders = (home / name for name in ("projects", "sessions", "archived_sessions"))
    found = [folder for folder in folders if transcripts.transcripts_in(folder)[1]]
    history, database = home / transcripts.HISTORY, home / database_path().name
    return (
        found + [history] * transcripts.is_history(history) + [database] * opencode_db.is_opencode(database)
    )


def usual_transcripts() -> list[Path]:
    """The `transcript_stores` of this machine's agents."""
    homes = dict.fromkeys([claude_home(), codex_home(), database_path().parent])
    return [store for home in homes for store in transcript_stores(home)]


def instruction_files() -> dict[Path, str]:
    """What the user has written for one agent to follow everywhere, each with that agent."""
    override = codex_home() / "AGENTS.override.md"
    places = {
        claude_home() / "CLAUDE.md": "claude-code",
        claude_home() / "rules": "claude-code",
        override if override.exists() else codex_home() / "AGENTS.md": "codex",
        opencode_home() / "AGENTS.md": "opencode",
        Path.home() / ".gemini" / "GEMINI.md": "gemini",
    }
    written = {
        path: agent
        for path, agent in places.items()
        if any(path.glob("**/*.md")) or (path.is_file() and path.stat().st_size)
    }
    # Many people make one of these a link to another.
    return dict({path.resolve(): (path, agent) for path, agent in reversed(written.items())}.values())


def usual_stores() -> list[Path]:
    """Everything that `import` can read, in the places where its program keeps it by default."""
    home = Path.home()
    places = [
        *dsh_stores(dsh_home()),
        home / ".dsh" / "memory-amem" / "notes",
        home / ".dsh-memory" / "memories.json",
        *(hermes / part for hermes in hermes_homes() for part in ("memories", "state.db")),
        *claude_code.memory_folders(),
        *usual_transcripts(),
        *openclaw.usual_workspaces(),
        *basic_memory.note_folders(),
        *mcp_graphs(),
    ]
    return [place for place in dict.fromkeys(places) if place.is_file() or any(place.glob("[!.]*"))]
