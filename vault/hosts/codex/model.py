"""Borrowing Codex's model, with `codex exec`, on the provider and account that a session used."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from vault.hosts.codex import providers
from vault.hosts.codex.files import codex_home
from vault.hosts.runtime.command_model import CannotBorrow, CommandModel, settings_in
from vault.hosts.runtime.loose_json import items_at, parsed, text_of, value_at
from vault.llm.model import Reply
from vault.llm.routes import Route
from vault.settings import inspect_settings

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
_LIST_SECONDS = 30


class CodexModel(CommandModel):
    """An OpenAI account's cheap model. With another provider, whose prices are unknown, it is the session's."""

    host = "codex"
    program = "codex"
    places = (".*/extensions/openai.chatgpt-*/bin/*/codex", ".*/extensions/openai.chatgpt-*/bin/*/codex.exe")
    _name = ""  # the model to ask for, once `check` has chosen it; empty for the one in the settings

    def __str__(self) -> str:
        return f"Codex's {self._name or 'usual'} model, on your account at {self.route.provider}"

    @classmethod
    def session_route(cls, transcript: Path | None, model: str) -> Route:
        """The route of the session whose hook this process has the environment of."""
        return providers.session_route(transcript, model, cls.calling_arguments())

    @classmethod
    def default_route(cls) -> Route:
        """The route of a session with no profile."""
        settings = providers.settings_of("")
        provider = str(settings.get("model_provider", providers.OPENAI))
        return providers.route_of(provider, model=str(settings.get("model", "")))

    def route_now(self) -> Route:
        """The route that a call would take from this process."""
        return providers.route_of(**self.route.choice)

    def check(self) -> None:
        """Also choose the model."""
        super().check()
        self._name = self.route.choice.get("model", "")
        if self.route.choice["provider"] != providers.OPENAI or (self.route.is_local and self._name):
            return
        listed = (
            str(value_at(model, "slug"))
            for model in self._models()
            if value_at(model, "visibility") == "list"
        )
        self._name = next(
            (name for name in listed if name.endswith(_CHEAP)), inspect_settings().harness_model
        )
        if not self._name:
            raise CannotBorrow("the account has no cheap model", "Set harness_model to one that it may use")

    def environment(self) -> Mapping[str, str]:
        """The variables for a run, less a key that the session did not use."""
        return {n: v for n, v in os.environ.items() if n != providers.KEY or self.route.choice.get("key")}

    def arguments(self, instructions: Path) -> list[str]:
        """The arguments for one answer with no tools."""
        profile = self.route.choice.get("profile", "")
        names = providers.settings_of(profile).get("mcp_servers") or ()
        servers = ",".join(f"{_string(name)}={{enabled=false}}" for name in names)
        settings = [
            *_SETTINGS,
            *(f"features.{name}=false" for name in _FEATURES_OFF),
            f"mcp_servers={{{servers}}}",
            f"model_instructions_file={_string(str(instructions))}",
            f"model_provider={_string(self.route.choice['provider'])}",
        ]
        return [
            *("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox", "read-only"),
            *(word for setting in settings for word in ("-c", setting)),
            *([f"--profile={profile}"] if profile else []),
            *([f"--model={self._name}"] if self._name else []),
            "-",
        ]

    def _models(self) -> list[Any]:
        """The list that Codex has fetched for this account, else the one that it came with; best first."""
        if fetched := items_at(settings_in(codex_home() / "models_cache.json"), "models"):
            return fetched
        with self.empty_folder() as folder:
            done = self.run(["debug", "models", "--bundled"], "", folder, _LIST_SECONDS)
        return items_at(parsed(done.stdout.encode()), "models")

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


def _string(text: str) -> str:
    """JSON's strings are TOML's too."""
    return json.dumps(text, ensure_ascii=False)
