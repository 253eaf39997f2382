"""Borrowing Codex's model, with `codex exec`."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from vault.hosts.codex.files import codex_home, config_path
from vault.hosts.hooks.transcript import parsed, text_of
from vault.hosts.install.config_file import items_at, value_at
from vault.hosts.install.toml_file import TomlFile
from vault.hosts.runtime.command_model import CommandModel
from vault.llm.model import Reply

# A captured turn may hold anybody's words, so the model that reads it gets nothing to act with.
_FEATURES_OFF = (
    *("hooks", "shell_tool", "sleep_tool", "goals", "view_image", "image_generation"),
    *("plugins", "apps", "memories", "browser_use", "computer_use"),
)
_SETTINGS = (
    'web_search="disabled"',
    "agents.enabled=false",
    "notify=[]",
    # These make up nine tenths of an ordinary request.
    "project_doc_max_bytes=0",
    "skills.include_instructions=false",
    "include_environment_context=false",
    "include_permissions_instructions=false",
    'model_reasoning_effort="low"',
)
# How OpenAI names its cheap models.
_CHEAP = ("-luna", "-mini")


class CodexModel(CommandModel):
    """The cheap model that the user's OpenAI account lists, or else the one that Codex is set to."""

    program = "codex"

    def arguments(self, instructions: Path) -> list[str]:
        """The arguments for one answer with no tools."""
        config = TomlFile(config_path())
        servers = ",".join(f"{_string(name)}={{enabled=false}}" for name in config.get("mcp_servers") or ())
        settings = [
            *_SETTINGS,
            *(f"features.{name}=false" for name in _FEATURES_OFF),
            f"mcp_servers={{{servers}}}",
            f"model_instructions_file={_string(str(instructions))}",
        ]
        cheap = _cheap_model() if config.get("model_provider") in (None, "openai") else ""
        return [
            *("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"),
            *(word for setting in settings for word in ("-c", setting)),
            *(["--model", cheap] if cheap else []),
            "-",
        ]

    def read(self, output: str) -> Reply | None:
        """The reply in the command's events."""
        text = ""
        for event in map(parsed, output.encode().split(b"\n")):
            if value_at(event, "item", "type") == "agent_message":
                text = text_of(event["item"])
            elif value_at(event, "type") == "turn.failed":
                raise self.failure(value_at(event, "error", "message"))
            elif value_at(event, "type") == "turn.completed":
                read, written = (
                    value_at(event, "usage", key) or 0 for key in ("input_tokens", "output_tokens")
                )
                return Reply(text, input_tokens=read, output_tokens=written)
        return None


def _cheap_model() -> str:
    """From the list that Codex has fetched for this account, best first."""
    listed: list[Any] = []
    with suppress(OSError):
        listed = items_at(parsed((codex_home() / "models_cache.json").read_bytes()), "models")
    names = (str(value_at(model, "slug")) for model in listed if value_at(model, "visibility") == "list")
    return next((name for name in names if name.endswith(_CHEAP)), "")


def _string(text: str) -> str:
    """JSON's strings are TOML's too."""
    return json.dumps(text, ensure_ascii=False)
