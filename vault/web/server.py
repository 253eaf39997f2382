"""The panel's web server, on a thread of its own."""

import socket
import threading
from contextlib import ExitStack, suppress
from typing import Self

import uvicorn

from vault.core import Vault
from vault.errors import InvalidInput
from vault.web.access import Access, LastRun
from vault.web.app import build_app
from vault.web.feed import Feed
from vault.web.guard import LOOPBACK

_PATIENCE_AT_STOP_SECONDS = 2


class Panel:
    """Serves one vault on loopback. Port 0 picks a free one, which `port` and `url` give after `start`.

    One that is to `resume` takes up the vault's last run: its port, unless one is named, and its open tabs.
    """

    def __init__(self, vault: Vault, port: int = 0, host: str = "127.0.0.1", *, resume: bool = False) -> None:
        if host not in LOOPBACK:
            raise InvalidInput(f"The panel listens only on this machine: use one of {', '.join(LOOPBACK)}.")
        self.port = port
        self._access = Access()
        self._resumes = resume
        self._vault = vault.acting_as("panel")
        self._host = host
        self._running = ExitStack()

    @property
    def token(self) -> str:
        """What a request must carry."""
        return self._access.token

    @property
    def url(self) -> str:
        """The address to open. It carries the token."""
        host = f"[{self._host}]" if ":" in self._host else self._host
        return f"http://{host}:{self.port}/?token={self.token}"

    def start(self) -> Self:
        """Return once connections are accepted."""
        with ExitStack() as running:
            listener = running.enter_context(self._resume() if self._resumes else self._listen(self.port))
            self.port = listener.getsockname()[1]
            feed = Feed(
                lambda: (self._vault.activity(), self._vault.sync.status(), self._vault.failures.all())
            )
            running.enter_context(self._vault.watch(lambda _: feed.announce()))
            config = uvicorn.Config(
                build_app(self._vault, self._access, feed),
                log_config=None,
                access_log=False,  # the first address that is asked for holds the token
                lifespan="off",
                ws="none",
                proxy_headers=False,
                server_header=False,
                timeout_graceful_shutdown=_PATIENCE_AT_STOP_SECONDS,
            )
            config.load()  # here, so that a failure reaches the caller instead of leaving a silent port
            server = uvicorn.Server(config)
            thread = threading.Thread(target=server.run, args=([listener],), name="memvault-web", daemon=True)
            thread.start()
            running.callback(thread.join)
            running.callback(feed.close)
            running.callback(setattr, server, "should_exit", True)
            self._running = running.pop_all()
        return self

    def stop(self) -> None:
        """Stop serving and watching. The vault stays open."""
        self._running.close()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _resume(self) -> socket.socket:
        last, listener = LastRun.load(self._vault.folder), None
        if last.key and self.port in (0, last.port):
            with suppress(InvalidInput):
                listener = self._listen(last.port)
                # Only now, since whatever holds that port instead could have a tab sign for it.
                self._access.key = last.key
        listener = listener or self._listen(self.port)
        LastRun(listener.getsockname()[1], self._access.key).save(self._vault.folder)
        return listener

    def _listen(self, port: int) -> socket.socket:
        family = socket.AF_INET6 if ":" in self._host else socket.AF_INET
        try:
            listener = socket.create_server((self._host, port), family=family)
        except OSError as error:
            cause = str(error.strerror).partition(" (while")[0]
            raise InvalidInput(f"Can't listen on port {port}: {cause}. Port 0 picks a free one.") from None
        # asyncio sets this only on sockets that name their protocol; without it each answer waits 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener
