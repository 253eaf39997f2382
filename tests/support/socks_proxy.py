"""A real SOCKS 5 proxy on loopback, which leads every name to this machine."""

from contextlib import contextmanager
from functools import partial

import anyio
from anyio.from_thread import start_blocking_portal
from tiny_proxy import SocketStream, Socks5Proxy, create_tunnel


class _ToLoopback(Socks5Proxy):
    def __init__(self, stream, asked, **credentials):
        super().__init__(stream, **credentials)
        self._asked = asked

    async def negotiate(self):
        host, port = await super().negotiate()
        self._asked.append(host)
        return "127.0.0.1", port


@contextmanager
def socks_proxy(**credentials):
    """Gives the proxy's `host:port`, and the list of the names that it has been asked for."""
    asked = []

    async def serve(connection):
        async with connection:
            client = SocketStream(connection)
            remote = await _ToLoopback(client, asked, **credentials).connect_to_remote()
            try:
                await create_tunnel(client, remote)
            finally:
                await remote.aclose()

    with start_blocking_portal() as portal:
        listener = portal.call(partial(anyio.create_tcp_listener, local_host="127.0.0.1"))
        serving = portal.start_task_soon(listener.serve, serve)
        try:
            yield f"127.0.0.1:{listener.extra(anyio.abc.SocketAttribute.local_port)}", asked
        finally:
            serving.cancel()
            portal.call(listener.aclose)
