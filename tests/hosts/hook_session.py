"""A Claude Code session played by the test: its hooks and MCP server as `install` wrote them, and a transcript."""

import json
import os
import subprocess
import uuid
from contextlib import contextmanager
from pathlib import Path

from tests.support.programs import eventually, on_path
from vault.hosts.hooks import client


class Session:
    """Events and rows are shaped as in Claude Code 2.1."""

    def __init__(self, home, name="s1"):
        self.hooks = json.loads((home / ".claude" / "settings.json").read_bytes())["hooks"]
        self.name, self.path, self.home, self.last = name, home / f"{name}.jsonl", home, None

    @contextmanager
    def server(self):
        """Run the MCP server, and give its process and its socket."""
        listed = json.loads((self.home / ".claude.json").read_bytes())["mcpServers"]["memvault"]
        pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
        with subprocess.Popen([listed["command"], *listed["args"]], **pipes) as process:
            sockets = Path(client.SOCKETS.format(user=os.geteuid()))
            [socket] = eventually(lambda: list(sockets.glob(f"{os.getpid()}-*-{process.pid}")), 60)
            yield process, socket

    def run(self, name, stdin, **variables):
        line = self.hooks[name][0]["hooks"][0]["command"]
        return subprocess.run(
            [on_path("sh"), "-c", line],
            input=stdin,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=180,
        )

    def event(self, name, **fields):
        event = {"session_id": self.name, "transcript_path": str(self.path), "cwd": str(self.home)}
        return json.dumps(event | {"hook_event_name": name} | fields)

    def output(self, name, **fields):
        done = self.run(name, self.event(name, **fields))
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout or "{}")

    def fire(self, name, **fields):
        """The context that the hook adds."""
        if not (output := self.output(name, **fields).get("hookSpecificOutput")):
            return ""
        assert output["hookEventName"] == name
        return output["additionalContext"]

    def log(self, kind, content=None, **fields):
        row = {"type": kind, "uuid": uuid.uuid4().hex, "parentUuid": self.last, **fields}
        with self.path.open("a") as file:
            print(json.dumps(row | {"message": {"role": kind, "content": content}}), file=file)
        self.last = row["uuid"]

    def log_context(self, text):
        self.log("attachment", attachment={"type": "hook_additional_context", "content": [text]})
