"""The old transcripts of Claude Code and Codex, read as those of a running session are."""

import datetime
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import IO

from msgspec import Struct, json
from msgspec.structs import replace

from vault.hosts.claude_code import transcript as claude_code
from vault.hosts.codex import transcript as codex
from vault.hosts.hooks.rows import RowItem, RowReader, Setting
from vault.hosts.hooks.transcript import old_turns
from vault.hosts.registry import past_route
from vault.hosts.runtime.loose_json import decoded, parsed, value_at
from vault.importers.batch import ImportBatch
from vault.importers.files import unreadable
from vault.learn.capture.turns import Turn
from vault.recall.match import Progress
from vault.system.compressed import ZstdError, open_bytes
from vault.text.counts import counted
from vault.text.dates import SECONDS_A_DAY
from vault.text.digest import digest_of

HISTORY = "history.jsonl"
NAMES = {"claude-code": "Claude Code", "codex": "Codex", "opencode": "OpenCode"}
SCRIPTED = ("session of a script or a subagent", "sessions of a script or a subagent")
_ODD_ROW = ("row that is unknown, damaged or cut short", "rows that are unknown, damaged or cut short")
_READERS = {"claude-code": claude_code.READER, "codex": codex.READER}
_OPENING_ROWS = 50
_MAX_LINE_BYTES = 64_000_000
_COMMAND_WORDS = 4  # a command with fewer, such as `/model haiku`, was most likely not for the model


class _Typed(Struct, rename="camel"):
    """A row of Claude Code's `history.jsonl`."""

    display: str
    timestamp: float
    project: str = ""
    session_id: str = ""


class Gathering:
    """Puts one agent's sessions, the oldest first, into a batch, and counts what it leaves out."""

    def __init__(self, batch: ImportBatch, agent: str, *, with_scripted: bool = False) -> None:
        self.left_out: Counter[tuple[str, str]] = Counter()
        self.batch = batch
        batch.agent = agent
        self._with_scripted = with_scripted
        self._route = cache(lambda provider, model, login: past_route(agent, provider, model, login))
        self._said_in: dict[object, str] = {}

    def add(self, items: Iterable[RowItem], *, session: str = "", folder_drifts: bool = False) -> None:
        """Add a session's turns. A fork's copies of its parent's stay for the gate to see, but are marked."""
        is_scripted = False
        for setting, read in old_turns(items, folder_drifts=folder_drifts):
            if setting.is_scripted and not self._with_scripted:
                is_scripted = True
                continue
            turn = self._placed(read, setting, setting.session or session)
            names = (turn.key, (turn.time, turn.user))
            if {self._said_in.setdefault(name, turn.session) for name in names} != {turn.session}:
                self.batch.copies.add(turn.id)
            self.batch.turns.append(turn)
        self.left_out[SCRIPTED] += is_scripted

    def finish(self) -> ImportBatch:
        """The batch, with a remark on what was left out."""
        if counts := [counted(count, *names) for names, count in self.left_out.items() if count]:
            self.batch.remarks.add("Left out", "; ".join(counts), whole=True)
        return self.batch

    def _placed(self, turn: Turn, setting: Setting, session: str) -> Turn:
        return replace(
            turn,
            session=session,
            key=turn.key or digest_of(json.encode([turn.time, turn.user])),
            workspace=setting.workspace,
            branch=setting.branch,
            agent=self.batch.agent,
            route=self._route(setting.provider, setting.model, setting.login),
        )


def agent_of(path: Path) -> str:
    """Whose transcript a file is, by its first rows; empty if it is none."""
    try:
        with open_bytes(path) as file:
            rows = [parsed(line) for line in islice(_lines(file), _OPENING_ROWS)]
    except (OSError, EOFError, ZstdError):
        return "codex" if path.name.startswith("rollout-") else ""
    if rows and value_at(rows[0], "type") == "session_meta" and value_at(rows[0], "payload"):
        return "codex"
    kinds = {
        str(value_at(row, "type")) for row in rows if value_at(row, "sessionId") and value_at(row, "type")
    }
    return "claude-code" if kinds and value_at(rows[0], "type") != "session" else ""  # that is how DSH's open


def is_history(path: Path) -> bool:
    """Whether a file is Claude Code's list of all that was typed. Codex has one of the same name."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return any(decoded(json.Decoder(_Typed), line) for line in islice(_lines(file), _OPENING_ROWS))


def transcripts_in(folder: Path) -> tuple[str, list[Path]]:
    """The agent whose transcripts a folder holds, and those files. Subagents' are not among them."""
    rollouts = [
        path for above in ("", "*/", "*/*/", "*/*/*/") for path in folder.glob(f"{above}rollout-*.jsonl*")
    ]
    if rollouts:
        plain = set(rollouts)
        return "codex", [p for p in rollouts if p.suffix == ".jsonl" or p.with_suffix("") not in plain]
    files = [path for above in ("", "*/") for path in folder.glob(f"{above}*.jsonl") if path.is_file()]
    files = [path for path in files if not path.name.startswith("agent-")]
    return ("claude-code", files) if any(agent_of(path) == "claude-code" for path in files[:5]) else ("", [])


def read_transcripts(
    place: Path,
    agent: str,
    files: list[Path],
    progress: Progress | None = None,
    *,
    with_scripted: bool = False,
) -> ImportBatch:
    """The turns that a person began in some of an agent's transcripts."""
    gathering = Gathering(
        batch := ImportBatch(f"{NAMES[agent]} sessions", place), agent, with_scripted=with_scripted
    )
    reader = _READERS[agent]
    # A fork is younger than its parent. Codex's names begin with their time.
    in_order = sorted(files, key=lambda path: path.name if agent == "codex" else _born(path))
    for done, path in enumerate(in_order):
        if progress:
            progress(done, len(files))
        with batch.attempt():
            items = _items(path, reader, gathering)
            gathering.add(items, session=path.name.partition(".")[0], folder_drifts=reader.folder_drifts)
    return gathering.finish()


def read_history(path: Path) -> ImportBatch:
    """What was typed in those of Claude Code's sessions whose transcripts have expired. It has no answers."""
    batch = ImportBatch("Claude Code's typed prompts", path, is_sketch=True)
    gathering, decoder = Gathering(batch, "claude-code"), json.Decoder(_Typed)
    surviving = {file.stem: file for file in path.parent.glob("projects/*/*.jsonl")}
    covered_since = min(map(_born, surviving.values()), default=float("inf")) - SECONDS_A_DAY
    route = past_route("claude-code")
    with batch.attempt():
        for line in _read_lines(path, batch):
            if not (row := decoded(decoder, line)) or not 0 <= (time := row.timestamp / 1000) < 2**34:
                gathering.left_out[_ODD_ROW] += 1
                continue
            text = row.display.strip()
            is_local = text.startswith("!") or (text.startswith("/") and len(text.split()) < _COMMAND_WORDS)
            # Older versions name no session.
            if is_local or row.session_id in surviving or not (row.session_id or time < covered_since):
                continue
            day = datetime.datetime.fromtimestamp(time, datetime.UTC).date()
            session = row.session_id or f"history-{day}-{digest_of(row.project.encode())[:8]}"
            batch.turns.append(
                Turn(
                    session=session,
                    time=time,
                    workspace=row.project,
                    agent="claude-code",
                    route=route,
                    user=text,
                )
            )
    return gathering.finish()


def _items(path: Path, reader: RowReader, gathering: Gathering) -> Iterator[RowItem]:
    for line in _read_lines(path, gathering.batch):
        if (items := reader.items(line)) is not None:
            yield from items
        elif line.strip():
            gathering.left_out[_ODD_ROW] += 1


def _read_lines(path: Path, batch: ImportBatch) -> Iterator[bytes]:
    """What can be read of a damaged file still comes."""
    try:
        with open_bytes(path) as file:
            yield from _lines(file)
    except EOFError:
        yield b"{"  # a frame that is cut short counts as a row that is
    except ZstdError as error:
        batch.failures.append(str(unreadable(path, f"part of it is damaged ({error})")))
    except OSError as error:
        raise unreadable(path, error) from None


def _lines(file: IO[bytes]) -> Iterator[bytes]:
    """A line past the limit, which only an image or a tool's output makes, comes in pieces that are no rows."""
    yield file.readline(_MAX_LINE_BYTES).removeprefix(b"\xef\xbb\xbf")
    while line := file.readline(_MAX_LINE_BYTES):
        yield line


def _born(path: Path) -> float:
    try:
        status = os.stat(path)  # noqa: PTH116 - for thousands of files
    except OSError:
        return 0
    return float(getattr(status, "st_birthtime", status.st_mtime))
