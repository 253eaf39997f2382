"""Telling what a path holds, and handing it to the right reader."""

from collections.abc import Iterable
from pathlib import Path

from vault.core import Vault
from vault.errors import NotFound, UnreadableFile
from vault.importers import backup
from vault.importers.batch import ImportBatch
from vault.importers.files import markdown_files, read_json, unreadable
from vault.importers.places import dsh_stores, transcript_stores
from vault.importers.readers import (
    claude_code,
    dsh_logs,
    hermes_db,
    mcp_memory,
    notes,
    openclaw,
    opencode_db,
    plugins,
    transcripts,
)
from vault.links.listing import is_markdown
from vault.recall.match import Progress
from vault.store.db.state_db import FILE_NAME
from vault.store.disk.folder import Folder
from vault.store.format.sidecar import SIDECAR, read_sidecar

_OPENING_BYTES = 2**20
_SQLITE = b"SQLite format 3\0"


def read_sources(vault: Vault, paths: Iterable[Path], progress: Progress | None = None) -> list[ImportBatch]:
    """Read each store, or each store in a program's home. Raises only if nothing at all can be read."""
    batches = []
    for store in dict.fromkeys(_existing(store) for path in paths for store in _stores(_existing(path))):
        failed = ImportBatch("unreadable", store)
        with failed.attempt():
            batches.append(_read_folder(vault, store, progress) if store.is_dir() else _read_file(store))
        if failed.failures:
            batches.append(failed)
    if batches and all(batch.failures and not (batch.items or batch.turns) for batch in batches):
        raise UnreadableFile(batches[0].failures[0])
    return batches


def read_sessions(path: Path, *, with_scripted: bool = False) -> ImportBatch | None:
    """The turns in a file of Claude Code's, Codex's or OpenCode's; `None` for any other file."""
    if opencode_db.is_opencode(path):
        return opencode_db.read_opencode(path, with_scripted=with_scripted)
    if agent := transcripts.agent_of(path):
        return transcripts.read_transcripts(path, agent, [path], with_scripted=with_scripted)
    return transcripts.read_history(path) if transcripts.is_history(path) else None


def read_vault(vault: Vault, folder: Path) -> ImportBatch:
    """Another memvault folder, whole."""
    with Vault(folder, settings=vault.settings, on_problem=lambda _: None) as other:
        return backup.export(other).batch("memvault folder", folder)


def _existing(path: Path) -> Path:
    if not (path := path.expanduser()).exists():
        raise NotFound(f"There is no file or folder {path}.")
    # A link's own name may be the only thing that says what it is, as with a Claude Code `memory` folder.
    return path.parent.resolve() / path.name if path.name not in ("", "..") else path.resolve()


def _stores(path: Path) -> list[Path]:
    """The stores in a program's home or one of its subfolders; any other path is a store itself."""
    if path.name == "index.json" and (path.parent / "notes").is_dir():
        return [path.parent / "notes"]
    if not path.is_dir() or _is_vault(path):
        return [path]
    if (path / "state.db").is_file() or ((path / "memories").is_dir() and (path / "config.yaml").is_file()):
        return [path / part for part in ("memories", "state.db") if (path / part).exists()]
    patterns = ("projects/*/memory", "*/memory", "memory")
    claude = sorted(found for p in patterns for found in path.glob(p) if claude_code.is_memory_folder(found))
    # Either an agent's home, or the folder in it that has the sessions of all projects or of one.
    sessions = transcript_stores(path) or [path] * bool(claude and transcripts.transcripts_in(path)[1])
    if claude or sessions:
        is_project = claude == [path / ".claude" / "memory"] and any(markdown_files(path, []))
        claude = [folder for folder in claude if not (sessions and claude_code.is_unused(folder))]
        return [path] * is_project + claude + sessions
    if (path / openclaw.CONFIG).is_file() or path.name.partition("-")[0] == ".openclaw":
        return openclaw.workspaces_in(path) or [path]
    if any(path.glob("MEMORY.md")):
        return [path]
    json_stores = [path / name for name in ("memories.json", "memory.jsonl") if (path / name).is_file()]
    json_stores += [path / "notes"] if any(path.glob("notes/*.json")) else []
    return dsh_stores(path) or json_stores or [path]


def _is_vault(folder: Path) -> bool:
    files = Folder(folder)
    if (files.private / FILE_NAME).is_file():
        return True
    return read_sidecar(files.snapshot(SIDECAR).data).kind in ("ours", "newer")


def _read_folder(vault: Vault, folder: Path, progress: Progress | None) -> ImportBatch:
    if folder.resolve() == vault.folder.resolve():
        return ImportBatch("this vault", folder)
    if _is_vault(folder):
        return read_vault(vault, folder)
    if claude_code.is_memory_folder(folder):
        return claude_code.read_memory(folder)
    agent, files = transcripts.transcripts_in(folder)
    if files and not any(folder.glob("*.md")):
        return transcripts.read_transcripts(folder, agent, files, progress)
    if logs := dsh_logs.logs_in(folder):
        return dsh_logs.read_dsh(folder, logs)
    if folder.name == "notes" and any(folder.glob("*.json")):
        return plugins.read_notes(folder)
    if openclaw.is_workspace(folder):
        return notes.read_openclaw(folder)
    has_memory = any((folder / name).exists() for name in ("MEMORY.md", "USER.md", "memory"))
    batch = notes.read_folder(folder)
    if not (batch.items or batch.failures or has_memory or folder.name in ("memories", "imemory", "notes")):
        raise unreadable(
            folder, "there is no Markdown in it, and no store that `memvault import --help` lists"
        )
    return batch


def _read_file(path: Path) -> ImportBatch:
    if not path.is_file():
        raise unreadable(path, "it is not a regular file")
    if is_markdown(path.name):
        batch = ImportBatch("Markdown", path)
        notes.add_files(batch, [path], are_placed=not openclaw.is_workspace(path.parent))
        return batch
    try:
        with path.open("rb") as file:
            opening = file.read(_OPENING_BYTES)
    except OSError as error:
        raise unreadable(path, error) from None
    if mcp_memory.is_graph(opening):
        return mcp_memory.read_graph(path)
    if sessions := read_sessions(path):
        return sessions
    if ".jsonl" in path.name.lower():
        return dsh_logs.read_dsh(path, [path])
    if path.suffix == ".db" or opening.startswith(_SQLITE):
        return hermes_db.read_hermes(path)
    content = read_json(path)
    return (
        backup.read_export(path, content) if backup.is_export(content) else plugins.read_store(path, content)
    )
