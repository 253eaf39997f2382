"""How long an agent waits for the installed hook: `python -m bench.hooks [SIZE]...`.

Each figure is the whole command, run by a shell as Claude Code runs it, with no re-rank, and with a thousand
guards and 500 hand-offs in the vault. The floor is timed in turn with it, so that both meet the same load.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.guards.__main__ import add_guards
from bench.peers.protocol import seconds
from bench.prose import notes, questions
from bench.tables import print_table
from vault import Vault
from vault.entries.change import Author
from vault.hosts import registry

_SIZES = (100, 10_000)
_ROUNDS, _COLD_ROUNDS = 41, 5
_LONG_SESSION_TURNS = _HAND_OFFS = 500
_TOOL_OUTPUT = "a line of a file that the agent has read\n" * 500


class _Session:
    """Fires the hooks, and writes what they give into a transcript as Claude Code does."""

    def __init__(self, home: Path, name: str) -> None:
        self._line = json.loads((home / "settings.json").read_bytes())["hooks"]["Stop"][0]["hooks"][0][
            "command"
        ]
        self._known = {"session_id": name, "cwd": str(home), "transcript_path": str(home / f"{name}.jsonl")}
        self._rows = 0
        self.fire("SessionStart", source="startup")

    def fire(self, name: str, **fields: object) -> float:
        event = json.dumps(self._known | {"hook_event_name": name} | fields).encode()
        start = time.perf_counter()
        done = subprocess.run(self._line, shell=True, input=event, capture_output=True, check=True)
        taken = time.perf_counter() - start
        assert not done.stderr, done.stderr
        if context := json.loads(done.stdout or "{}").get("hookSpecificOutput", {}).get("additionalContext"):
            self.log(type="attachment", attachment={"type": "hook_additional_context", "content": [context]})
        return taken

    def prompt(self, text: str) -> float:
        taken = self.fire("UserPromptSubmit", prompt=text)
        self.log(type="user", message={"content": text})
        self.log(type="assistant", message={"content": f"I have looked into this: {text} Shall I go on?"})
        return taken

    def failure(self, text: str) -> float:
        return self.fire("PostToolUseFailure", tool_name="Bash", tool_input={"command": "make"}, error=text)

    def tool(self, event: str, name: str, **arguments: str) -> float:
        return self.fire(event, tool_name=name, tool_input=arguments)

    def stop(self, text: str) -> float:
        self.prompt(text)
        return self.fire("Stop", last_assistant_message="Done.")

    def log(self, **row: object) -> None:
        links = {"uuid": str(self._rows + 1), "parentUuid": str(self._rows) if self._rows else None}
        with Path(self._known["transcript_path"]).open("a") as file:
            print(json.dumps(links | {"cwd": self._known["cwd"]} | row), file=file)
        self._rows += 1


def _beside_the_floor(hook: Callable[[], float], rounds: int = _ROUNDS) -> str:
    """The hook's median, and that as a multiple of a bare interpreter's start."""
    bare = ["sh", "-c", 'exec "$0" -c pass', sys.executable]
    times = [(hook(), seconds(lambda: subprocess.run(bare, check=True))) for _ in range(rounds)]
    taken, floor = map(statistics.median, zip(*times, strict=True))
    return f"{taken * 1e3:.0f} ({taken / floor:.1f}×)"


def _measure(home: Path, size: int) -> Iterator[tuple[str, str]]:
    texts, folder = notes(size, 1), home / "memory"
    asked = iter(questions(texts[:1_000], 5 * _ROUNDS))
    folder.mkdir()
    (folder / "MEMORY.md").write_text("\n§\n".join(texts) + "\n", "utf-8")
    with Vault(folder) as vault:
        add_guards(vault)
        with vault.change(Author("learn", "auto")) as draft:
            for number, text in enumerate(notes(_HAND_OFFS, 2)):
                draft.add(text, draft.work_file(str(home)), learned_in=f"session-{number}")
        vault.warm()
    os.environ["CLAUDE_CONFIG_DIR"] = str(home)
    registry.install("claude-code", folder)
    session = _Session(home, "cold")
    yield "A prompt, with no server", _beside_the_floor(lambda: session.prompt(next(asked)), _COLD_ROUNDS)

    listed = json.loads((home / ".claude.json").read_bytes())["mcpServers"]["memvault"]
    with subprocess.Popen(
        [listed["command"], *listed["args"]], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        assert server.stdin
        assert server.stdout
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdin.flush()
        server.stdout.readline()
        session = _Session(home, "warm")
        hooks = {
            "A prompt": lambda: session.prompt(next(asked)),
            "Before a command": lambda: session.tool("PreToolUse", "Bash", command="npm test && git push"),
            "After a file is read": lambda: session.tool("PostToolUse", "Read", file_path="src/app.py"),
            "After a failed tool": lambda: session.failure(next(asked)),
        }
        yield from ((name, _beside_the_floor(hook)) for name, hook in hooks.items())
        for _ in range(_LONG_SESSION_TURNS):
            session.log(type="user", message={"content": [{"type": "tool_result", "content": _TOOL_OUTPUT}]})
            session.log(type="assistant", message={"content": "Read."})
        yield "A prompt, 10 MB into a session", _beside_the_floor(hooks["A prompt"])
        yield "The end of a turn", _beside_the_floor(lambda: session.stop(next(asked)))


def main() -> None:
    """Print the median of each kind of hook, for each size of vault."""
    sizes = [int(word) for word in sys.argv[1:]] or list(_SIZES)
    cells: dict[str, list[str]] = {}
    for name in [name for name in os.environ if name.startswith("MEMVAULT_")]:
        del os.environ[name]
    for size in sizes:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ |= {"MEMVAULT_CONFIG": f"{scratch}/settings.toml", "MEMVAULT_BORROW_MODEL": "false"}
            os.environ["XDG_STATE_HOME"] = scratch
            for name, cell in _measure(Path(scratch), size):
                cells.setdefault(name, []).append(cell)
    header = ["Median, ms (times a bare interpreter's start)", *(f"{size:,} entries" for size in sizes)]
    print_table(header, ([name, *row] for name, row in cells.items()))


if __name__ == "__main__":
    main()
