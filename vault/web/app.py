"""From HTTP to the functions in `api` and back, and the page's own files."""

import json
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, get_type_hints

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from vault.core import Vault
from vault.errors import Conflict, InvalidInput, ModelError, NotFound, VaultError
from vault.web import api, arguments
from vault.web.access import Access
from vault.web.feed import Feed
from vault.web.guard import Guard

STATIC = Path(__file__).with_name("static")
MAX_BODY_BYTES = 2**20
# Stated here because Windows takes them from its registry, which often calls JavaScript plain text.
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_STATUS = {InvalidInput: 400, NotFound: 404, Conflict: 409, ModelError: 502}

Endpoint = Callable[[Request], Awaitable[Response]]


def build_app(vault: Vault, access: Access, feed: Feed) -> ASGIApp:
    """The whole panel."""

    async def live(request: Request) -> Response:
        asked = await _arguments(request, arguments.Live)
        return _json({"revision": await feed.after(asked.seen)})

    async def key(_: Request) -> Response:
        return _json({"key": access.key})

    routes = [Route("/", _file(STATIC / "index.html")), Route("/api/live", live), Route("/api/key", key)]
    routes += [
        Route(path, _endpoint(vault, handler), methods=[method]) for method, path, handler in api.ROUTES
    ]
    routes += [
        Route(f"/{path.relative_to(STATIC).as_posix()}", _file(path))
        for path in STATIC.rglob("*")
        if path.suffix in _MEDIA_TYPES
    ]
    failures = dict.fromkeys((VaultError, HTTPException, OSError, ClientDisconnect), _failure)
    app = Starlette(routes=routes, exception_handlers=failures, max_body_size=MAX_BODY_BYTES)
    app.router.redirect_slashes = False  # a redirect would lead out from under a proxy's prefix
    return Guard(app, access)


def _file(path: Path) -> Endpoint:
    async def serve(_: Request) -> Response:
        return Response(path.read_bytes(), media_type=_MEDIA_TYPES[path.suffix])

    return serve


def _endpoint(vault: Vault, handler: api.Handler) -> Endpoint:
    shape = get_type_hints(handler)["asked"]

    async def answer(request: Request) -> Response:
        asked = await _arguments(request, shape)
        return await run_in_threadpool(lambda: _json(handler(vault, asked)))

    return answer


async def _arguments(request: Request, shape: Any) -> Any:
    """The query, the JSON body and the path's parameters, as one checked value."""
    try:
        body = msgspec.json.decode(await request.body() or b"{}", type=dict[str, Any])
        return msgspec.convert({**request.query_params, **body, **request.path_params}, shape, strict=False)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InvalidInput(f"Bad request: {error}.") from None


def _failure(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return _json({"error": f"{error.detail}."}, error.status_code)
    status = next((status for kind, status in _STATUS.items() if isinstance(error, kind)), 503)
    return _json({"error": str(error), "kind": type(error).__name__}, status)


def _json(data: object, status: int = 200) -> Response:
    # ASCII escapes also carry a folder name that is not valid Unicode.
    return Response(json.dumps(data, separators=(",", ":")), status, media_type="application/json")
