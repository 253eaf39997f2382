"""Who may talk to the panel, and what a browser may do with its answers."""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vault.web.access import Access

LOOPBACK = ("127.0.0.1", "localhost", "::1")
# Any port will do, since an SSH tunnel or a proxy has its own. It is the name that DNS rebinding can't fake.
_LOCAL_HOST = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d{1,5})?", re.I)
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Refuses a foreign Host or Origin anywhere, and a missing token under `/api/`."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app = app
        self._access = access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Answer one request."""

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = self._refusal(scope["path"], Headers(scope=scope)) or self._app
        await answer(scope, receive, send_with_headers)

    def _refusal(self, path: str, headers: Headers) -> Response | None:
        host = headers.get("host", "")
        if not _LOCAL_HOST.fullmatch(host):
            return JSONResponse({"error": "The panel answers only as 127.0.0.1 or localhost."}, 403)
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            return JSONResponse({"error": "The panel does not answer other sites."}, 403)
        if f"{path}/".startswith("/api/") and not self._has_token(headers):
            message = "The token is missing or old: open the address that `memvault serve` printed."
            return JSONResponse(
                {"error": message, "start": self._access.start}, 401, {"WWW-Authenticate": "Bearer"}
            )
        return None

    def _has_token(self, headers: Headers) -> bool:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        return scheme.lower() == "bearer" and secrets.compare_digest(
            token.encode(), self._access.token.encode()
        )
