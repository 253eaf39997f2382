"""Real OpenCode 1 and 2 with the plugin installed as a user would install it. Only the model is scripted."""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager

import httpx

from tests.hosts.helpers import PATIENT, bare_environment
from tests.hosts.messages_model import Call, MessagesModel
from tests.support.programs import eventually, from_npm, memvault

_SWITCHED_OFF = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "SHARE", "FREE_MODELS")
_PASSWORD = "for-the-tests-own-server"


class OpenCode:
    """An OpenCode home, a vault and a project folder."""

    def __init__(self, root, model, vault=None, version=1, **variables):
        self.version = version
        self.model, self.vault, self.project = model, vault or root / "记忆 100%", root / "shop"
        self.home = root / ".config" / "opencode"
        for folder in (self.vault, self.project, self.home):
            folder.mkdir(parents=True, exist_ok=True)
        self.environment = bare_environment(root) | {
            f"OPENCODE_DISABLE_{name}": "1" for name in _SWITCHED_OFF
        }
        self.environment |= {"npm_config_offline": "true", "PWD": str(self.project), **PATIENT, **variables}
        # Whatever else it tries to reach ends at the scripted model, which is no proxy.
        self.environment |= dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), model.url)
        self.environment |= {"NO_PROXY": "127.0.0.1,localhost", "OPENCODE_SERVER_PASSWORD": _PASSWORD}
        packages = {
            1: ("opencode-*-*[4]/bin/opencode*",),
            2: ("@opencode/cli-*-*[4]/bin/opencode*", "opencode2"),
        }
        self.program = from_npm(*packages[version])
        models = {"main": {}, "small": {"family": "claude-haiku", "temperature": True}}
        options = {"baseURL": f"{model.url}/v1", "apiKey": "a-key-for-opencode"}
        settings = {
            "model": "scripted/main",
            "provider": {"scripted": {"npm": "@ai-sdk/anthropic", "options": options, "models": models}},
            "enabled_providers": ["scripted", "other"],
            "agent": {"title": {"disable": True}},
            "autoupdate": False,
            "share": "disabled",
            "snapshot": False,
        }
        (self.home / "opencode.json").write_text(json.dumps(settings))
        self.memvault("install", "opencode")

    def memvault(self, *arguments):
        return memvault("--dir", self.vault, *arguments, env=self.environment).stdout

    def run(self, *arguments):
        """One `opencode run`, and the requests that its agent sent."""
        known = len(self.model.agent_requests)
        command = [self.program, "run", *["--standalone"] * (self.version == 2), *arguments]
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=180, **self._options()
        )
        assert done.returncode == 0, done.stderr
        # Version 1 may exit holding the lock of its own npm install, and its next start waits a minute for that.
        shutil.rmtree(self.home.parents[1] / ".local/state/opencode/locks", ignore_errors=True)
        return self.model.agent_requests[known:]

    @contextmanager
    def serving(self):
        """The server that OpenCode's own interfaces talk to."""
        command = [self.program, "serve", "--hostname", "127.0.0.1", "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, **self._options()) as process:
            try:
                address = next(filter(None, (re.search(r"http://\S+", line) for line in process.stdout)))[0]
                with httpx.Client(
                    base_url=address, auth=("opencode", _PASSWORD), trust_env=False, timeout=180
                ) as client:
                    yield (Server if self.version == 1 else Server2)(self, client, process)
            finally:
                process.kill()

    def _options(self):
        return {"cwd": self.project, "env": self.environment, "encoding": "utf-8"}


class Server:
    """A running OpenCode 1."""

    def __init__(self, opencode, client, process):
        self.opencode, self.client, self.process = opencode, client, process

    def post(self, path, **body):
        response = self.client.post(path, json=body).raise_for_status()
        return response.json() if response.content else None

    def turn(self, session, text, *steps, attached=None):
        """Say something, and give back the requests that the agent sent for it."""
        model = self.opencode.model
        model.steps[:], known = steps, len(model.agent_requests)
        self.send(session, text, attached)
        return model.agent_requests[known:]

    def start(self):
        return self.post("/session")["id"]

    def send(self, session, text, attached=None):
        files = [{"type": "file", "mime": "text/plain", "url": attached.as_uri()}] if attached else []
        self.post(f"/session/{session}/message", parts=[*files, {"type": "text", "text": text}])

    def command(self, session, name, arguments):
        self.post(f"/session/{session}/command", command=name, arguments=arguments)

    def compact(self, session):
        self.post(f"/session/{session}/summarize", providerID="scripted", modelID="main")

    def interrupt(self, session):
        self.post(f"/session/{session}/abort")

    def answer(self, session, label):
        """Pick an option, once the agent has asked."""
        [asked] = eventually(lambda: self.client.get("/question").json())
        self.post(f"/question/{asked['id']}/reply", answers=[[label]])

    def stored(self, session):
        return self.client.get(f"/session/{session}/message").raise_for_status().text

    def events(self):
        """What the server tells its interfaces."""
        return self.client.stream("GET", "/event")

    def shell(self, command):
        return Call("bash", {"command": command, "description": "Try it"})

    def read(self, path):
        return Call("read", {"filePath": str(path)})

    def delegate(self, task):
        return Call("task", {"description": "Look", "prompt": task, "subagent_type": "general"})


class Server2(Server):
    """A running OpenCode 2, whose calls return before the work is done."""

    def start(self):
        return self.post("/api/session", location={"directory": str(self.opencode.project)})["data"]["id"]

    def send(self, session, text, attached=None):
        self._do(session, "prompt", text=text, files=[{"uri": attached.as_uri()}] if attached else [])

    def command(self, session, name, arguments):
        self._do(session, "command", name=name, text=arguments)

    def compact(self, session):
        self._do(session, "compact")

    def interrupt(self, session):
        self._do(session, "interrupt")

    def answer(self, session, label):
        [form] = eventually(lambda: self.client.get(f"/api/session/{session}/form").json()["data"])
        self.post(f"/api/session/{session}/form/{form['id']}/reply", answer={form["fields"][0]["key"]: label})

    def stored(self, session):
        return self.client.get(f"/api/session/{session}/context").raise_for_status().text

    def events(self):
        return self.client.stream("GET", "/api/event")

    def shell(self, command):
        return Call("shell", {"command": command})

    def read(self, path):
        return Call("read", {"path": str(path)})

    def delegate(self, task):
        return Call("subagent", {"description": "Look", "prompt": task, "agent": "general"})

    def _do(self, session, action, **body):
        self.post(f"/api/session/{session}/{action}", **body)
        self.post(f"/api/experimental/session/{session}/wait")


@contextmanager
def installed(root, vault=None, version=1, **variables):
    with MessagesModel() as model:
        yield OpenCode(root, model, vault, version, **variables)
