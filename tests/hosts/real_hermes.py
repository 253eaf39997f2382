"""Real Hermes with the provider installed, in an interpreter without memvault. Only the model is scripted."""

import json
import subprocess
import uuid
from contextlib import contextmanager
from pathlib import Path

import yaml

from tests.hosts.helpers import bare_environment
from tests.hosts.messages_model import Call
from tests.support.programs import in_environment
from tests.support.scripted_model import Raw, ScriptedModel
from vault.hosts import registry

CLI = {"platform": "cli"}


def direct(user, name=""):
    """Where a direct message on Telegram comes from."""
    return {"platform": "telegram", "user_id": user, "user_name": name, "chat_id": user, "chat_type": "dm"}


def in_group(user, name=""):
    return direct(user, name) | {"chat_id": "-500", "chat_type": "group"}


class ChatModel:
    """The agent's requests, which offer tools, are answered from `steps`; `aside` is given the others' text."""

    def __init__(self, server):
        self.url, self.steps, self.agent_requests, self.other_requests = server.url, [], [], []
        self.aside = lambda text: {"operations": []}
        server.default = self._answer

    def _answer(self, request):
        if "messages" not in request:  # Hermes asks a local server whether it is Ollama
            return Raw(404)
        if not request.get("tools"):
            self.other_requests.append(request)
            return self.aside(text_of(request))
        self.agent_requests.append(request)
        step = self.steps.pop(0) if self.steps else "Done."
        step = step(request) if callable(step) else step
        delta, reason = {"content": step}, "stop"
        if isinstance(step, Call):
            function = {"name": step.name, "arguments": json.dumps(step.arguments)}
            call = {"index": 0, "id": f"call_{uuid.uuid4().hex}", "type": "function", "function": function}
            delta, reason = {"tool_calls": [call]}, "tool_calls"
        chunk = {"choices": [{"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": reason}]}
        return Raw(
            200, f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n", {"Content-Type": "text/event-stream"}
        )


def text_of(request):
    return "\n".join(str(message.get("content") or "") for message in request["messages"])


class Hermes:
    """Calls the methods of `hermes_agent.Agent`."""

    def __init__(self, process, model):
        self.process, self.model = process, model

    def __getattr__(self, method):
        def call(*arguments):
            print(json.dumps([method, arguments]), file=self.process.stdin, flush=True)
            return json.loads(self.process.stdout.readline())

        return call

    def start(self, session="s1", origin=CLI):
        offered = self.begin(session, origin)
        # A tool waits for a cold engine as long as a busy machine needs, where Hermes gives recall 8 s.
        self.tool("memory_search", {"query": "warm up", "tag": "none"})
        return offered

    def exchange(self, text, sender=None):
        """One turn through the provider, and the memory that it brought."""
        brought = self.hear(text, sender)
        self.finish(text, "Noted.")
        return brought

    def turn(self, text, *steps, session="whole", origin=CLI):
        """One turn of the whole agent, and the requests that it sent."""
        self.model.steps[:], known = steps, len(self.model.agent_requests)
        self.say(session, text, origin)
        return self.model.agent_requests[known:]


@contextmanager
def running(home, folder, **settings):
    """Hermes for the user whose home that is. `settings` go in its `config.yaml`."""
    with ScriptedModel() as server:
        model = ChatModel(server)
        own = {"provider": "custom", "default": "main", "base_url": model.url, "api_key": "a-key-for-hermes"}
        offline = {
            "model": own | {"context_length": 200_000},
            "security": {"tirith_enabled": False, "allow_lazy_installs": False},
            "model_catalog": {"enabled": False},
            "agent": {"environment_probe": False},
            "memory": {"nudge_interval": 0},
        }
        (home / ".hermes").mkdir(exist_ok=True)
        (home / ".hermes" / "config.yaml").write_text(yaml.safe_dump(offline | settings))
        (home / "shop").mkdir(exist_ok=True)
        registry.install("hermes", folder)
        with subprocess.Popen(
            [in_environment("hermes", "python"), "-P", Path(__file__).with_name("hermes_agent.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=home / "shop",
            env=bare_environment(home) | {"HERMES_HOME": str(home / ".hermes")},
        ) as process:
            yield Hermes(process, model)
