"""Real OpenCode with the plugin installed as a user would install it. Only the model is scripted."""

import json
import re
import subprocess
from contextlib import contextmanager

import httpx

from tests.hosts.helpers import PATIENT, bare_environment
from tests.hosts.messages_model import MessagesModel
from tests.support.programs import from_npm, memvault

_SWITCHED_OFF = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "SHARE")


class OpenCode:
    """An OpenCode home, a vault and a project folder."""

    def __init__(self, root, model, vault=None, **variables):
        self.model, self.vault, self.project = model, vault or root / "记忆 100%", root / "shop"
        self.home = root / ".config" / "opencode"
        for folder in (self.vault, self.project, self.home):
            folder.mkdir(parents=True, exist_ok=True)
        self.environment = bare_environment(root) | {
            f"OPENCODE_DISABLE_{name}": "1" for name in _SWITCHED_OFF
        }
        self.environment |= {"npm_config_offline": "true", "PWD": str(self.project), **PATIENT, **variables}
        self._program = from_npm("opencode-*-*[4]/bin/opencode*")
        models = {"main": {}, "small": {"family": "claude-haiku", "temperature": True}}
        options = {"baseURL": f"{model.url}/v1", "apiKey": "a-key-for-opencode"}
        settings = {
            "model": "scripted/main",
            "provider": {"scripted": {"npm": "@ai-sdk/anthropic", "options": options, "models": models}},
            "enabled_providers": ["scripted"],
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
        command = [self._program, "run", *arguments]
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=180, **self._options()
        )
        assert done.returncode == 0, done.stderr
        return self.model.agent_requests[known:]

    @contextmanager
    def serving(self):
        """The server that OpenCode's own interfaces talk to."""
        command = [self._program, "serve", "--hostname", "127.0.0.1", "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, **self._options()) as process:
            try:
                address = next(filter(None, (re.search(r"http://\S+", line) for line in process.stdout)))[0]
                with httpx.Client(base_url=address, trust_env=False, timeout=180) as client:
                    yield Server(self, client, process)
            finally:
                process.kill()

    def _options(self):
        return {"cwd": self.project, "env": self.environment, "encoding": "utf-8"}


class Server:
    """A running OpenCode."""

    def __init__(self, opencode, client, process):
        self.opencode, self.client, self.process = opencode, client, process

    def post(self, path, **body):
        return self.client.post(path, json=body).raise_for_status().json()

    def turn(self, session, text, *steps):
        """Say something, and give back the requests that the agent sent for it."""
        model = self.opencode.model
        model.steps[:], known = steps, len(model.agent_requests)
        answer = self.post(f"/session/{session}/message", parts=[{"type": "text", "text": text}])
        assert "error" not in answer["info"], answer
        return model.agent_requests[known:]


@contextmanager
def installed(root, vault=None, **variables):
    with MessagesModel() as model:
        yield OpenCode(root, model, vault, **variables)
