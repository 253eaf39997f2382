"""Borrowing the agents' models, so that a session's words are read only by the account that it used."""

import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from vault.errors import ModelError
from vault.failures import ASK_THE_DOCTOR
from vault.hosts.runtime.command_model import UNSURE, CannotBorrow, CommandModel, OtherAccount, account_of
from vault.hosts.runtime.loaded import recent_sessions
from vault.llm.model import Model, Reply, Request, is_slow
from vault.llm.routes import Route, is_same_account, may_show, read_route, runs_locally, server_of

if TYPE_CHECKING:
    from vault.core import Vault

_CHECK_AGAIN_SECONDS = 60


class Lender:
    """A vault's `model` where the user has set none.

    Words from a session go to `for_route`. Work on entries alone, such as cues, goes to the latest session's model.
    """

    def __init__(self, vault: "Vault", commands: Iterable[type[CommandModel]] = ()) -> None:
        """`commands` are the hosts that this process may run. The others `follow` with a model of their own."""
        self._failures = vault.failures
        self._commands = {command.host: command for command in commands}
        self._offered: dict[str, Model] = {}  # by route, the latest last
        self._checked: dict[str, tuple[float, CommandModel | None]] = {}
        self._latest = self._workspace = ""

    @property
    def is_slow(self) -> bool:
        """Whether no prompt may wait for it."""
        return self._latest not in self._offered or is_slow(self._offered[self._latest])

    @property
    def lent_by(self) -> tuple[str, str]:
        """The route of the model that `complete` would use, and the folder of the session that lent it, if any."""
        route = found[0] if (found := self._choose(Route())) else ""
        if self._latest:
            return route, self._workspace
        sessions = (session for host in self._commands for session in recent_sessions(host)[:1])
        return route, next((session.workspace for session in sessions if session.route == route), "")

    def follow(self, route: str, model: Model | None = None, *, workspace: str = "") -> None:
        """Take note of a session's route and folder, and of the model that its plugin lends."""
        if model:
            others = {known: lent for known, lent in self._offered.items() if known != route}
            self._offered = others | {route: model}
        self._latest, self._workspace = route, workspace

    def complete(self, request: Request) -> Reply:
        """Answer a request that holds no session's words."""
        if not (found := self._choose(Route())):
            raise ModelError("no agent's model can be borrowed here; `memvault status` says why")
        return found[1].complete(request)

    def for_route(self, route: str, *, on_request: bool = False) -> Model | None:
        """The model that may read words said on a route, if this process can reach it.

        Words with no account, as in an old transcript, are read only `on_request`: by their own agent if possible.
        """
        if (said_on := read_route(route)).account:
            return self._on(route)
        found = self._choose(said_on) if on_request else None
        return found[1] if found else None

    def _choose(self, said_on: Route) -> tuple[str, Model] | None:
        routes = sorted(self._routes(), key=lambda route: read_route(route).host != said_on.host)
        # A session may be unsure only until its transcript is written, so that is reported when a turn waits.
        sure = (route for route in routes if read_route(route).account != UNSURE)
        allowed = (route for route in sure if may_show(str(said_on), route))
        return next(((route, model) for route in allowed if (model := self._on(route))), None)

    def _routes(self) -> list[str]:
        """A session's own route, or with no session those that the user has lately used, and the defaults."""
        if self._latest:
            return [self._latest]
        sessions = {host: last[0] for host in self._commands if (last := recent_sessions(host))}
        used = [session.route for session in sorted(sessions.values(), key=lambda session: -session.time)]
        unsure = {route.host for route in map(read_route, used) if route.account == UNSURE}
        return used + [str(one.default_route()) for host, one in self._commands.items() if host not in unsure]

    def _on(self, route: str) -> Model | None:
        offered = [model for known, model in self._offered.items() if is_same_account(known, route)]
        if offered or read_route(route).host not in self._commands:
            return self._offered.get(route) or (offered[-1] if offered else None)
        if time.monotonic() >= self._checked.get(route, (0, None))[0]:
            self._checked[route] = time.monotonic() + _CHECK_AGAIN_SECONDS, self._check(read_route(route))
        return self._checked[route][1]

    def _check(self, route: Route) -> CommandModel | None:
        model, subject = self._commands[route.host](route), f"borrow:{route.host}"
        # An earlier session's trouble is not what the user has now, and would be reported anew for each session.
        is_current = is_same_account(self._routes()[0], str(route))
        try:
            model.check()
        except OtherAccount:  # its turns wait for a process that is on it
            return None
        except ModelError as error:
            if is_current:
                fix = error.fix if isinstance(error, CannotBorrow) else ASK_THE_DOCTOR
                self._failures.set(subject, f"Nothing is learned from {route.host}: {error}.", fix)
            return None
        if is_current:
            self._failures.clear(subject)
        return model


def borrow(vault: "Vault", commands: Iterable[type[CommandModel]] = ()) -> Lender | None:
    """Give a vault a `Lender` as its model, unless it has a model or the settings forbid it."""
    commands = list(commands)
    if vault.model or not vault.settings.borrow_model:
        for command in commands:
            vault.failures.clear(f"borrow:{command.host}")
        return None
    vault.model = lender = Lender(vault, commands)
    return lender


def plugins_route(host: str, told: Any) -> str:
    """The route that a plugin tells of: `provider`, `model`, and where it knows them `url` and a key's `digest`."""
    provider, model, url, key = (str(told.get(name) or "") for name in ("provider", "model", "url", "digest"))
    is_local = runs_locally(url, model, provider)
    account = account_of(provider, url, key)
    return str(Route(host=host, provider=server_of(url) or provider, account=account, is_local=is_local))
