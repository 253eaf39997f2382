"""Borrowing Claude Code's cheapest model, with `claude --print`, on the account that a session used."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from vault.hosts.claude_code.files import claude_home, state_path
from vault.hosts.hooks.rows import lines_backwards
from vault.hosts.runtime.command_model import UNSURE, CannotBorrow, CommandModel, account_of, settings_in
from vault.hosts.runtime.loose_json import items_at, parsed, value_at
from vault.llm.model import Reply
from vault.llm.routes import Route, runs_locally, server_of
from vault.settings import inspect_settings

_KEY = "ANTHROPIC_API_KEY"
_URL = "ANTHROPIC_BASE_URL"
_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN"  # which outranks the stored login, and which hooks are not given
_CLOUDS = ("BEDROCK", "VERTEX", "FOUNDRY", "MANTLE", "ANTHROPIC_AWS", "ANTHROPIC_GOOGLE_CLOUD")
# The variables that say where a request goes and who pays: Anthropic's own, less those about models, and these.
_OF_CLOUDS = (
    "AWS_PROFILE",
    "AWS_ACCESS_KEY_ID",
    "AWS_BEARER_TOKEN_BEDROCK",
    "GOOGLE_APPLICATION_CREDENTIALS",
)
_LOGIN = ("accountUuid", "organizationUuid")
_OWNER, _END_OF_A_RUN = b'{"type":"session-owner"', b'{"type":"cost-state"'
_KEY_ENDING = 20  # the characters by which Claude Code remembers that a key was approved
_CHECK_SECONDS = 30
_ASK_SETTINGS = '{"type": "control_request", "request_id": "1", "request": {"subtype": "get_settings"}}\n'
_OURS = {
    # Or an `@path` in a captured turn would send that file to the model, unmasked.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "MAX_THINKING_TOKENS": "0",
}
# By transcript. A process serves one run, whose last hook comes after the transcript has marked its end.
_owners: dict[Path | None, list[Any]] = {}


class _TokenCounts(msgspec.Struct):
    input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0
    output_tokens: int = 0


class _PrintResult(msgspec.Struct):
    type: str = ""
    result: str = ""
    is_error: bool = False
    stop_reason: str | None = None
    usage: _TokenCounts = msgspec.field(default_factory=_TokenCounts)


class ClaudeModel(CommandModel):
    """Haiku, or a local server's own model. Safe mode turns off hooks, MCP servers and CLAUDE.md."""

    host = "claude-code"
    program = "claude"
    places = (
        ".local/bin/claude",
        ".local/bin/claude.exe",
        ".*/extensions/anthropic.claude-code-*/resources/native-binary/claude*",
        "Library/Application Support/Claude/claude-code/*/claude",
        "Library/Application Support/Claude/claude-code/*/claude.app/Contents/MacOS/claude",
        "AppData/Roaming/Claude/claude-code/*/claude.exe",
    )
    _name = ""  # the model to ask for, once `check` has found it allowed

    def __str__(self) -> str:
        account = "API key" if self.route.choice.get("key") else "account"
        return f"Claude Code's {self._name or 'haiku'} model, on your {account} at {self.route.provider}"

    @classmethod
    def session_route(cls, transcript: Path | None, model: str) -> Route:
        """In a terminal a key is used only once the user has approved it, but `--print` always uses it."""
        is_interactive = os.environ.get("CLAUDE_CODE_ENTRYPOINT", "cli") == "cli"
        route = _route(uses_key=_is_key_among("approved") or not is_interactive, model=model)
        project = Path(os.environ.get("CLAUDE_PROJECT_DIR", claude_home().parent), ".claude")
        helpers = {
            settings_in(project / f"settings{kind}.json").get("apiKeyHelper") for kind in ("", ".local")
        }
        # A project's settings don't apply to our calls, and an app may sign its sessions in by itself.
        has_own_key = bool(helpers - {None, _user_settings().get("apiKeyHelper")})
        is_unsure = has_own_key or os.environ.get("CLAUDE_CODE_ACCOUNT_UUID") not in (None, _login()[0])
        is_unsure = is_unsure or (_needs_login(route) and _owner_of(transcript) != _login())
        return msgspec.structs.replace(route, account=UNSURE) if is_unsure else route

    @classmethod
    def default_route(cls) -> Route:
        """A key counts if the user has approved it, or has no other way to sign in."""
        uses_key = _is_key_among("approved") or not (_has_login() or _is_key_among("rejected"))
        return _route(uses_key=uses_key, model=str(_user_settings().get("model") or "claude-"))

    def route_now(self) -> Route:
        """The route that a call would take from this process."""
        return _route(uses_key=bool(self.route.choice.get("key")), model="")

    def check(self) -> None:
        """Also see that the cheap model is allowed. Where it is not, Claude Code takes its default, unasked."""
        super().check()
        own = self.route.choice.get("model") if self.route.is_local else None
        for name in filter(None, (own or "haiku", inspect_settings().harness_model)):
            alias = _variables().get(f"ANTHROPIC_DEFAULT_{name.upper()}_MODEL", name)
            if (applied := self._applied(name)) == alias or name.casefold() in applied.casefold():
                self._name = name
                return
        fix = "Set harness_model to one that it may use"
        raise CannotBorrow(f"Claude Code does not allow {own or 'Haiku'}, and would use {applied}", fix)

    def environment(self) -> Mapping[str, str]:
        """The variables for a run, less a key or a token that the session did not use."""
        unused = [_KEY] * (not self.route.choice.get("key")) + [_TOKEN] * _has_login()
        return {name: value for name, value in (_variables() | _OURS).items() if name not in unused}

    def arguments(self, instructions: Path) -> list[str]:
        """The arguments for one answer with no tools."""
        common = self._common(instructions.parent, self._name)
        return [*common, "--output-format", "json", "--system-prompt-file", str(instructions)]

    def read(self, output: str) -> Reply | None:
        """The reply in the command's output. With the user's `verbose` setting, it is the last of a list."""
        try:
            found = msgspec.json.decode(output, type=_PrintResult | list[_PrintResult])
        except msgspec.DecodeError:
            return None
        result: _PrintResult = [_PrintResult(), *found][-1] if isinstance(found, list) else found
        if result.is_error or result.type != "result":
            raise self.failure(result.result)
        usage = result.usage
        read = usage.input_tokens + usage.cache_creation_input_tokens + usage.cache_read_input_tokens
        return Reply(result.result, result.stop_reason == "max_tokens", read, usage.output_tokens)

    def _common(self, folder: Path, model: str) -> list[str]:
        # The user's settings would overrule the environment, where a project's had overruled them in turn.
        variables, settings = self.environment(), folder / "settings.json"
        settings.write_text(json.dumps({"env": {name: variables.get(name, "") for name in _set_by_user()}}))
        return [
            *("--print", "--safe-mode", "--no-session-persistence", "--disable-slash-commands"),
            *("--tools", "", f"--model={model}", "--effort", "low", "--settings", str(settings)),
        ]

    def _applied(self, model: str) -> str:
        """The model that Claude Code would use when asked for this one. Finding out sends no prompt."""
        streams = ["--verbose", "--input-format", "stream-json", "--output-format", "stream-json"]
        with self.empty_folder() as folder:
            done = self.run([*self._common(folder, model), *streams], _ASK_SETTINGS, folder, _CHECK_SECONDS)
        for line in done.stdout.split("\n"):
            try:
                if applied := value_at(json.loads(line), "response", "response", "applied", "model"):
                    return str(applied)
            except ValueError:
                continue
        raise CannotBorrow("Claude Code does not say which model it would use", "Update Claude Code")


def past_route(provider: str, model: str, login: str) -> Route:
    """A session on another login than today's counts as another provider's, so it is read only by choice."""
    route = _past_server(provider, model)
    is_anothers = login and login != _login()[0] and not route.is_local
    return (
        msgspec.structs.replace(route, provider=f"{route.provider}, another login") if is_anothers else route
    )


def _past_server(provider: str, model: str) -> Route:
    """A transcript names the kind of provider at most. A custom one is taken for today's, if there is one."""
    url = _variables().get(_URL, "")
    is_claude = not model or "claude" in model
    if provider != "customEndpoint" and (provider or is_claude):
        return Route(
            host=ClaudeModel.host, provider=provider.lower().replace("firstparty", "") or "anthropic"
        )
    is_local = runs_locally(url, model) if url else not is_claude
    return Route(host=ClaudeModel.host, provider=server_of(url) or model or provider, is_local=is_local)


def _route(*, uses_key: bool, model: str) -> Route:
    variables = _variables()
    cloud, url, uses_key = _cloud(), variables.get(_URL, ""), uses_key and _KEY in variables
    deciding = {
        name: value
        for name, value in variables.items()
        if (name.startswith("ANTHROPIC_") and "MODEL" not in name) or (cloud and name in _OF_CLOUDS)
        if uses_key or name != _KEY
    }
    is_local = not cloud and runs_locally(url, model)
    return Route(
        host=ClaudeModel.host,
        provider=cloud or server_of(url) or "anthropic",
        account=account_of(
            sorted(deciding.items()), _user_settings().get("apiKeyHelper"), _login(), claude_home()
        ),
        is_local=is_local,
        choice=({"key": True} if uses_key else {}) | ({"model": model} if is_local and model else {}),
    )


def _cloud() -> str:
    variables = _variables()
    switches = {name: variables.get(f"CLAUDE_CODE_USE_{name}", "") for name in _CLOUDS}
    return next((name.lower() for name, value in switches.items() if value not in ("", "0", "false")), "")


def _needs_login(route: Route) -> bool:
    """Whether a session has nothing to pay with but the stored login, or a token in its place."""
    has_key = route.choice.get("key") or "ANTHROPIC_AUTH_TOKEN" in _variables()
    return not (has_key or _cloud() or _user_settings().get("apiKeyHelper"))


def _owner_of(transcript: Path | None) -> list[Any] | None:
    """The login that a transcript names for the run under way. One on a token names none."""
    lines = lines_backwards(transcript) if transcript else ()
    row = next((parsed(line) for line in lines if line.startswith((_OWNER, _END_OF_A_RUN))), None)
    if value_at(row, _LOGIN[0]):
        _owners[transcript] = [value_at(row, key) for key in _LOGIN]
    return _owners.get(transcript)


def _variables() -> dict[str, str]:
    """The environment as Claude Code has it, which is with the user's settings. Its children have those already."""
    added = {} if "CLAUDECODE" in os.environ else _set_by_user()
    return {name: value for name, value in (dict(os.environ) | added).items() if value}


def _set_by_user() -> dict[str, str]:
    variables = _user_settings().get("env")
    return {name: str(value) for name, value in variables.items()} if isinstance(variables, dict) else {}


def _user_settings() -> dict[str, Any]:
    return settings_in(claude_home() / "settings.json")


def _login() -> list[Any]:
    return [value_at(settings_in(state_path()), "oauthAccount", key) for key in _LOGIN]


def _has_login() -> bool:
    return any(_login()) or (claude_home() / ".credentials.json").exists()


def _is_key_among(answers: str) -> bool:
    ending = _variables().get(_KEY, "").strip()[-_KEY_ENDING:]
    return ending in items_at(settings_in(state_path()), "customApiKeyResponses", answers)
