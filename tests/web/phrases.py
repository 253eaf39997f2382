"""The sentences that the page and the library can show, read from their source, and the Chinese for them."""

import ast
import re

from tests.support.programs import ROOT
from vault import errors
from vault.web.app import STATIC

STRING = r'"((?:[^"\\]|\\.)*)"'
ERRORS = {name for name, value in vars(errors).items() if isinstance(value, type)}
# No route of the panel leads there.
OUT_OF_REACH = (
    *("cli/", "hosts/", "importers/", "tools/", "settings/", "links/", "doctor.py", "web/server.py"),
    *("learn/capture/messages.py", "learn/extract/", "learn/skills/folders.py"),
    *("sync/setup.py", "sync/git/urls.py"),
)


def catalogue(name):
    source = (STATIC / f"js/zh/{name}.js").read_text("utf-8")
    pairs = re.findall(rf"^  {STRING}:\s*{STRING},$", source, re.M)
    return {english.replace('\\"', '"'): chinese for english, chinese in pairs}


def page_phrases():
    source = "".join(path.read_text("utf-8") for path in STATIC.rglob("*.js"))
    plurals = {many for _, many in re.findall(rf'\bcounted\([^"]*{STRING},\s*{STRING}', source)}
    return set(re.findall(rf"\bt\(\s*{STRING}", source)) | plurals


def library_modules():
    for path in sorted((ROOT / "vault").rglob("*.py")):
        yield path.relative_to(ROOT / "vault").as_posix(), ast.parse(path.read_text("utf-8"))


def templates(node):
    """What an expression can say, with `{}` for each value."""
    if isinstance(node, ast.IfExp):
        return templates(node.body) + templates(node.orelse)
    if isinstance(node, ast.JoinedStr):
        return ["".join(part.value if isinstance(part, ast.Constant) else "{}" for part in node.values)]
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return [re.sub(r"\{\w*(?:!r)?\}", "{}", node.value)]
    return []


def error_templates():
    return {
        template
        for name, module in library_modules()
        if not name.startswith(OUT_OF_REACH)
        for node in ast.walk(module)
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ERRORS and node.args
        for template in templates(node.args[0])
    }


def all_templates():
    return {text for _, module in library_modules() for node in ast.walk(module) for text in templates(node)}
