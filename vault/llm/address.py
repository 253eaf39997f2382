"""A model's base URL, as users copy it from a provider's pages."""

import re

from vault.text.secrets import mask

_COMPLETIONS = "/chat/completions"
_HIDDEN = "…"
# What follows the last `@` is taken for the host, as people paste passwords with `/` or `#` unescaped.
_USER = r"(?s)^((?:[\w+.-]+://)?).+@"
_PARAMETER = r"(?<=[?&#])(?!api-version=)([^=&#]*=)?[^&#]+"
_BASE_PATHS = {
    "openrouter.ai": "/api/v1",
    "generativelanguage.googleapis.com": "/v1beta/openai",
    "azure.com": "/openai/v1",
    "api.groq.com": "/openai/v1",
}


def completions_url(url: str) -> str:
    """The URL to post to. A query, such as Azure's `api-version`, stays at the end."""
    base, mark, query = url.strip().partition("?")
    return base.rstrip("/").removesuffix(_COMPLETIONS) + _COMPLETIONS + mark + query


def is_azure(url: str) -> bool:
    """Whether a URL has the form of an Azure deployment's, which takes its key in a header of its own."""
    return bool(re.search(r"/openai/deployments/|[?&]api-version=|\.azure\.com/", url))


def shown_url(url: str) -> str:
    """A URL without the credentials that it may hold."""
    without_user = re.sub(_USER, rf"\1{_HIDDEN}@", url)
    *base, last = re.split(r"(?<=@)", without_user)
    return "".join(base) + re.sub(_PARAMETER, rf"\1{_HIDDEN}", mask(last))


def credentials_in(url: str) -> list[str]:
    """The parts of a URL that `shown_url` hides, which a server may repeat."""
    from urllib.parse import unquote

    shown = shown_url(url)
    parts = [part for part in re.split(r"[:@?&=#/]", url) if part not in shown and len(part) > 3]
    return parts + [unquote(part) for part in parts]


def likely_url(url: str) -> str | None:
    """The base URL that was probably meant by one that names no version of the API."""
    found = re.fullmatch(r"(\w+://[^/?]+)([^?]*)", shown_url(completions_url(url)).removesuffix(_COMPLETIONS))
    if not found:
        return None
    origin, path = found.groups()
    if known := next((base for host, base in _BASE_PATHS.items() if origin.endswith(host)), None):
        return origin + known if known != path else None
    if re.search(r"/v\d\w*(?:/openai)?$", path):
        return None
    # What is cut off belongs to Ollama's own API, or to another call of this one.
    return origin + re.sub(r"/api(?:/chat|/generate)?$|/v1/.*", "", path) + "/v1"
