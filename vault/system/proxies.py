"""The proxy that the user's system names, in the form that httpx takes."""

import os
import re
from urllib.parse import urlsplit

# GNOME and several proxy apps write `socks://`, which httpx refuses, for what is SOCKS 5.
_BARE_SOCKS = re.compile(r"^socks://", re.I)
_LOOPBACK = re.compile(r"(?:.*\.)?localhost|127(?:\.\d+){3}|0\.0\.0\.0|::1")


def proxy_for(url: str) -> str | None:
    """The URL of the proxy through which `url` is to be reached, if any."""
    from urllib.request import getproxies, proxy_bypass

    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    # A proxy from the environment would take memory meant for a local model off the machine.
    if not proxy or _LOOPBACK.fullmatch(parts.hostname or "") or proxy_bypass(parts.netloc.split("@")[-1]):
        return None
    return _BARE_SOCKS.sub("socks5://", proxy) if "://" in proxy else f"http://{proxy}"


def proxy_variables() -> dict[str, str]:
    """The proxy variables for a child process in which a library makes its own httpx client."""
    return {
        name: _BARE_SOCKS.sub("socks5://", value)
        for name, value in os.environ.items()
        if name.lower().endswith("_proxy")
    }
