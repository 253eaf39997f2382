"""The tests' own copies of Claude Code and Codex, run with an environment of their own against a scripted model."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from tests.hosts.messages_model import Call, MessagesModel
from tests.hosts.responses_model import ResponsesModel
from tests.hosts.terminal import opened
from tests.support.programs import from_npm, memvault, on_path

_CLAUDE_SWITCHES = (
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
    "DISABLE_TELEMETRY",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_AUTOUPDATER",
)
_CODEX_CONFIG = """\
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
sandbox_mode = "danger-full-access"  # its sandbox does not start in a container
mcp_optional_startup_grace_ms = 60000  # the machine may be busy

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"

[analytics]
enabled = false

[feedback]
enabled = false

[features]
plugins = false
apps = false
"""


def own_path(home, **programs):
    """A PATH with these programs and a few of the system's, so that no agent on the machine's own can be found."""
    folder = home / "bin"
    folder.mkdir(exist_ok=True)
    system = {name: shutil.which(name) for name in ("sh", "bash", "git", "ls", "cat", "env")}
    for name, program in (system | programs).items():
        if program and not (folder / name).exists():
            (folder / name).symlink_to(program)
    return str(folder)


class _Agent:
    """Use it in a `with` block. `model.aside` answers the requests that memvault makes through the agent."""

    def __init__(self, home, workspace, model, program):
        self.home, self.workspace, self.model, self.program = home, workspace, model, program
        ours = {n: v for n, v in os.environ.items() if n.startswith(("MEMVAULT_", "XDG_", "HF_"))}
        self.variables = ours | {
            "HOME": str(home),
            "PATH": own_path(home, **{Path(program).name: program}),
            "SHELL": on_path("bash"),
            # Whatever else it tries to reach ends at the scripted model, which is no proxy.
            **dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), model.url),
            "NO_PROXY": "127.0.0.1",
        }

    def __enter__(self):
        self.model.__enter__()
        return self

    def __exit__(self, *_):
        self.model.__exit__()

    def install(self, folder, *options):
        return memvault("install", self.name, "--dir", folder, *options, env=self.variables).stdout

    def run(self, *arguments, steps=()):
        """Run it once, and give the last request that the agent sent."""
        self.model.steps = list(steps)
        self.done = subprocess.run(
            [self.program, *arguments],
            env=self.variables,
            cwd=self.workspace,
            input="",
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert self.done.returncode == 0, self.done.stdout + self.done.stderr
        return self.model.agent_requests[-1]

    def shown_to_the_user(self, prompt):
        """Run it in a terminal, as a person does, and give all that it drew up to the end of its answer."""
        self.model.steps = ["All-done-here"]
        with opened(self, prompt) as terminal:
            terminal.wait_for("All-done-here")
            return terminal.text


class ClaudeCode(_Agent):
    name = "claude-code"

    def __init__(self, home, workspace):
        super().__init__(home, workspace, MessagesModel(), from_npm("@anthropic-ai/claude-code-*/claude"))
        self.variables |= dict.fromkeys(_CLAUDE_SWITCHES, "1")
        self.variables |= {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": "none"}

    def say(self, prompt, *steps, resume=False):
        return self.run("--print", *["--continue"] * resume, prompt, steps=steps)

    @staticmethod
    def shell(command):
        return Call("Bash", {"command": command})

    @property
    def settings(self):
        return json.loads((self.home / ".claude" / "settings.json").read_bytes())


class Codex(_Agent):
    name = "codex"

    def __init__(self, home, workspace):
        super().__init__(home, workspace, ResponsesModel(), from_npm("@openai/codex-*/vendor/*/bin/codex"))
        self.variables |= {"SCRIPTED_KEY": "none"}
        self.config = home / ".codex" / "config.toml"
        self.config.parent.mkdir(exist_ok=True)
        self.config.write_text(_CODEX_CONFIG.format(url=self.model.url))

    def say(self, prompt, *steps, resume=False, options=()):
        start = ["exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", *options]
        return self.run(*start, *["resume", "--last"] * resume, prompt, steps=steps)

    @staticmethod
    def wait_for_subagent(sent):
        return Call("multi_agent_v1__wait_agent", {"targets": [json.loads(sent.tool_result)["agent_id"]]})

    def fork(self, prompt):
        return self.say(prompt, options=["fork", re.search(r"session id: (\S+)", self.done.stderr)[1]])

    @staticmethod
    def shell(command):
        return Call("exec_command", {"cmd": command, "login": False})
