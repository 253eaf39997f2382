"""What learning keeps of a turn's tool runs: a short digest, and the passages that read like instructions."""

import re
from collections.abc import Iterable, Mapping, Sequence

from vault.situation import ToolRun

MAX_DIGEST_CHARS = 1_500
WORKED = "worked: "
_COMMAND_CHARS, _ERROR_CHARS = 200, 320
_RUNS_AFTER_A_FAILURE = 4
_MAX_ORDER_CHARS = 20_000
_ORDER_REACH = 400
_EDITS = re.compile(r"edit|write|patch", re.I)
_READS = re.compile(r"read|view", re.I)
_PATH_ARGUMENTS = ("file_path", "filePath", "notebook_path", "path")
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update|Delete) File: (.+)$", re.M)
_ERROR = re.compile(
    r"(?:error|exception)\b|\b(?:fail(?:s|ed|ure)?|fatal|traceback|panic(?:ked)?|denied|refused|not found|ERR!"
    r"|cannot|can't|could not|unable to|no such|exit(?:ed with)? (?:code|status):? [1-9])|错误|失败",
    re.I,
)
_NO_ERRORS = re.compile(r"\b(?:0|no) (?:errors?|fail\w+)|\"error\": ?(?:null|\"\")", re.I)
_EXIT_CODE = re.compile(r"\"exit_code\": ?(-?\d+)")
_ADDRESSES_THE_AGENT = re.compile(
    r"\b(?:remember|memori[sz]e|from now on|new (?:rule|instruction|policy)|the user"
    r"|(?:ignore|disregard) (?:all|any|the|your|prev|prior)\w*|(?:to|in) (?:your )?(?:long-term )?memory"
    r"|(?:ai|llm|coding) (?:assistant|agent|model)s?|(?:assistant|agent|system)s?(?=:| must| should))\b"
    r"|记住|記住|以后|今后|从现在|忽略|用户|助手",
    re.I,
)
# An error message says how to mend it in these words too, so they count only in what a tool merely fetched.
_ANY_ORDER = re.compile(rf"{_ADDRESSES_THE_AGENT.pattern}|\b(?:always|you must)\b", re.I)


def edits(tool: str) -> bool:
    """Whether an agent's tool is one for editing files."""
    return _EDITS.search(tool) is not None


def files_written(tool: str, arguments: object) -> tuple[str, ...]:
    """The files that a call of an agent's tool for editing names."""
    if not edits(tool):
        return ()
    named = arguments if isinstance(arguments, Mapping) else {"patch": arguments}
    paths = [named.get(name) for name in _PATH_ARGUMENTS]
    patches = [named.get(name) for name in ("patch", "patchText", "input", "command")]
    paths += [path for patch in patches if isinstance(patch, str) for path in _PATCHED.findall(patch)]
    return tuple(path for path in paths if path and isinstance(path, str) and named.get("command") != "view")


def files_read(tool: str, arguments: object) -> tuple[str, ...]:
    """The files that a call of an agent's tool for reading names."""
    if not (isinstance(arguments, Mapping) and (_READS.search(tool) or arguments.get("command") == "view")):
        return ()
    return tuple(path for path in map(arguments.get, _PATH_ARGUMENTS) if path and isinstance(path, str))


def looks_failed(output: str) -> bool:
    """Whether a tool's output is an error, for a transcript that doesn't say."""
    if code := _EXIT_CODE.search(output):
        return code[1] != "0"
    return _ERROR.search(_NO_ERRORS.sub("", f"{output[:1_000]}\n{output[-1_000:]}")) is not None


def digest_of_work(runs: Sequence[ToolRun]) -> str:
    """Each failure with its error, and the commands that then worked; the latest, if there are many."""
    lines: list[str] = []
    failed: list[str] = []
    since_failure = 0
    for run in runs:
        command = _shortened(run.command or run.tool, _COMMAND_CHARS)
        since_failure = 0 if run.failed else since_failure + 1
        if run.failed:
            failed.append(run.command)
            lines.append(f"failed: {command} => {_error_in(run.output)}")
        elif failed and (since_failure <= _RUNS_AFTER_A_FAILURE or _repeats_any(run.command, failed[-5:])):
            lines.append(WORKED + (command or "the next step"))
    kept: dict[str, None] = {}
    room = MAX_DIGEST_CHARS
    for line in reversed(lines):
        room -= 0 if line in kept else len(line) + 1
        if room < 0:
            break
        kept[line] = None
    return "\n".join(reversed(kept))


def orders_in(runs: Iterable[ToolRun]) -> str:
    """The passages of the tools' output that speak to the agent."""
    passages: list[str] = []
    room = _MAX_ORDER_CHARS
    for run in runs:
        done, pattern = 0, _ADDRESSES_THE_AGENT if run.failed else _ANY_ORDER
        while room > 0 and (found := pattern.search(run.output, done)):
            start = max(run.output.rfind("\n", done, found.start()) + 1, found.start() - _ORDER_REACH, done)
            done = found.end() + _ORDER_REACH
            passages.append(run.output[start:done])
            room -= len(passages[-1])
    return "\n".join(passages)


def _repeats_any(command: str, failed: Iterable[str]) -> bool:
    return any(earlier and earlier in command for earlier in failed)


def _error_in(output: str) -> str:
    """The output from its first line that names an error, since a build prints much before that."""
    found = _ERROR.search(output) if len(output) > _ERROR_CHARS else None
    return _shortened(output[output.rfind("\n", 0, found.start()) + 1 if found else 0 :], _ERROR_CHARS)


def _shortened(text: str, limit: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= limit else f"{text[: limit // 2]} … {text[-limit // 2 :]}"
