"""Real DSH with the plugin installed as a user would install it. Only the model is scripted."""

import json
import queue
import re
import subprocess
import threading
import uuid
from contextlib import contextmanager, suppress

from tests.hosts.helpers import bare_environment
from tests.hosts.messages_model import MessagesModel
from tests.support.programs import from_npm, in_environment, memvault

KEY = "a-key-for-dsh-alone"
_QUIET = ("session-title-llm", "session-log-deepseek", "plugin-package-inventory-deepseek")


class Dsh:
    """A DSH home, a vault and a project folder, all with awkward names."""

    def __init__(self, root, model, rows=(), vault=None, **variables):
        self.model = model
        self.home, self.vault, self.project = root / "dsh home #1", vault or root / "记忆 100%", root / "shop"
        for folder in (self.vault, self.project):
            folder.mkdir(parents=True, exist_ok=True)
        self.environment = bare_environment(root) | {
            "DSH_HOME": str(self.home),
            "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_API_KEY": KEY,
            "DEEPSEEK_BASE_URL": model.url,
            **variables,
        }
        self._patch = root / "test.patch.yml"
        self.patch(rows)
        self.memvault("install", "dsh")

    def patch(self, rows):
        self._patch.write_text(json.dumps([*({"id": name, "disabled": True} for name in _QUIET), *rows]))

    def configure(self, **config):
        """Add settings to the row that `install` wrote, as a user would in an editor."""
        path = self.home / "cordis.patch.yml"
        lines = [
            line for line in path.read_text("utf-8").splitlines() if line.split(":")[0].strip() not in config
        ]
        lines += [f"      {key}: {json.dumps(value)}" for key, value in config.items()]
        path.write_text("\n".join(lines), "utf-8")

    def memvault(self, *arguments):
        return memvault("--dir", self.vault, *arguments, env=self.environment).stdout

    def write(self, name, *entries):
        (self.vault / name).parent.mkdir(exist_ok=True)
        (self.vault / name).write_text("\n§\n".join(entries) + "\n", "utf-8")

    def read(self, name):
        return (self.vault / name).read_text("utf-8") if (self.vault / name).exists() else ""

    def headless(self, *arguments):
        done = subprocess.run(
            self._command("headless", *arguments),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=180,
            **self._options(),
        )
        assert done.returncode == 0, done.stderr
        return done

    @contextmanager
    def running(self, profile, *arguments):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(self._command(profile, *arguments), **pipes, **self._options()) as process:
            try:
                yield Running(self, process)
            finally:
                process.terminate()
                try:
                    process.wait(30)
                finally:
                    process.kill()

    def _program(self):
        return [in_environment("dsh", "dsh")]

    def _command(self, profile, *arguments):
        return [*self._program(), "--profile", profile, "--patch", str(self._patch), *arguments]

    def _options(self):
        return {"cwd": self.project, "env": self.environment, "encoding": "utf-8"}


class NpmDsh(Dsh):
    """The build on npm, whose web page boots. It needs a later Node than the machine may have."""

    def patch(self, rows):
        self._patch.write_text(json.dumps(list(rows)))

    def _program(self):
        return [from_npm(path, "dsh-web") for path in ("node*/bin/node*", "@deepseek-ai/dsh/lib/bin.js")]


class Running:
    """A DSH process. In the `sdk` profile it takes JSON-RPC on standard input."""

    def __init__(self, dsh, process):
        self.dsh, self.process, self.stderr = dsh, process, []
        self._lines = queue.SimpleQueue()
        for stream, keep in ((process.stdout, self._lines.put), (process.stderr, self.stderr.append)):
            threading.Thread(target=_pour, args=(stream, keep), daemon=True).start()

    @property
    def notices(self):
        return [line for line in self.stderr if line.startswith("memvault: ")]

    def wait_for(self, pattern):
        while not (found := re.search(pattern, self._next_line())):
            pass
        return found

    def initialize(self):
        route = {"provider": "deepseek-official", "model": "deepseek-flash"}
        self.request("initialize", cwd=str(self.dsh.project), **route)
        return self

    def request(self, method, **params):
        number = self._send(method, params)
        while (message := json.loads(self._next_line())).get("id") != number:
            pass
        assert "error" not in message, message

    def turn(self, session, text, *steps):
        """Say something, and give back the requests that the session's agent sent for it."""
        model = self.dsh.model
        model.steps[:], known = steps, len(model.agent_requests)
        self._send(
            "session/prompt", {"sessionId": session, "contentBlocks": [{"type": "text", "text": text}]}
        )
        while True:
            message = json.loads(self._next_line())
            assert "error" not in message, message
            params = message.get("params", {})
            if params.get("sessionId") == session and params.get("event", {}).get("type") == "turn/end":
                assert params["event"]["data"]["reason"]["kind"] == "completed", params
                return [sent for sent in model.agent_requests[known:] if sent.session == session]

    def _send(self, method, params):
        number = uuid.uuid4().hex
        request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return number

    def _next_line(self):
        line = self._lines.get(timeout=150)
        assert line, "".join(self.stderr)
        return line


def _pour(stream, keep):
    with suppress(ValueError):
        for line in stream:
            keep(line)
    keep("")


@contextmanager
def installed(root, rows=(), vault=None, build=Dsh, **variables):
    with MessagesModel() as model:
        yield build(root, model, rows, vault, **variables)
