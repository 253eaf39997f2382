"""Which programs a shell line runs, and with which words. Nothing is run or expanded.

It reads what agents write for POSIX shells and PowerShell, and makes the best of a line that no shell would take.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import dropwhile
from typing import NamedTuple

_DEEPEST = 12  # of commands within commands
_TOKEN = re.compile(
    r"""(?P<space>[^\S\n]+|\\\r?\n)
    | (?P<inner>[$<>]\(|`)
    | (?P<heredoc><<(?!<)-?[ \t]*(?P<quote>['"\\]?)(?P<ending>[^\s'";&|<>()]+)['"]?)
    | (?P<redirect>\d?(?:&>>?|[<>]&[\d-]*|>\||[<>]+))
    | (?P<separator>[;&|()\n])
    | \$?'(?P<single>[^']*)'?
    | (?P<double>")
    | (?P<backslash>\\(?=\w))
    | \\(?P<escaped>.?)
    | (?P<plain>[^\s;&|()<>'"`\\$]+|\$)""",
    re.X | re.S,
)
_IN_QUOTES = re.compile(r"""(?P<inner>\$\(|`)|\\(?P<escaped>["`$\\])|(?P<plain>[^"`$\\]+|[$\\])""")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")
_WINDOWS_ENDING = re.compile(r"\.(?:exe|cmd|bat)$", re.I)
_KEYWORDS = frozenset(["if", "then", "elif", "else", "while", "until", "do", "!", "{", "}"])


class _Wrapper(NamedTuple):
    """A program that runs another. The command follows its options and that many `operands`."""

    valued: str = ""  # its options that take the next word
    operands: int = 0
    takes_line: bool = False  # it hands its words to a shell
    own: str = ""  # its own subcommands that are called as a program is


_WRAPPERS = {
    **dict.fromkeys(
        ["command", "builtin", "exec", "nohup", "setsid", "stdbuf", "caffeinate", "arch"], _Wrapper()
    ),
    **dict.fromkeys(["cross-env", "bundle exec", "poetry run", "pipenv run", "pdm run"], _Wrapper()),
    **dict.fromkeys(["sudo", "doas"], _Wrapper("-u --user -g --group -C -D -p")),
    **dict.fromkeys(["nice", "ionice"], _Wrapper("-n -c")),
    **dict.fromkeys(["npx", "bunx", "npm exec", "pnpm exec", "pnpm dlx"], _Wrapper("-p --package")),
    **dict.fromkeys(["yarn exec", "yarn dlx"], _Wrapper("-p --package")),
    **dict.fromkeys(
        ["uvx", "uv run", "pipx run"],
        _Wrapper("--with --from --spec -p --python --project --directory --extra --group --env-file"),
    ),
    **dict.fromkeys(["conda run", "mamba run", "micromamba run"], _Wrapper("-n --name -p --prefix")),
    **dict.fromkeys(
        [
            f"{program} {verb}"
            for program in ("docker", "docker-compose", "podman")
            for verb in ("exec", "run")
        ],
        _Wrapper("-e --env --env-file -u --user -w --workdir -v --volume -p --publish --name --network", 1),
    ),
    **dict.fromkeys(
        ["pnpm", "yarn", "bun"], _Wrapper("--filter -F -C --dir --cwd", own="rm ls ln install test")
    ),
    "dotenv": _Wrapper("-e -f -c -v"),
    "kubectl exec": _Wrapper("-n --namespace -c --container --context", 1),
    "env": _Wrapper("-u --unset -C --chdir"),
    "time": _Wrapper("-f -o"),
    "timeout": _Wrapper("-s --signal -k --kill-after", 1),
    "flock": _Wrapper("-w", 1),
    "xargs": _Wrapper("-I -n -P -L -d -a -s -E"),
    "eval": _Wrapper(takes_line=True),
    "watch": _Wrapper("-n --interval", takes_line=True),
    "ssh": _Wrapper("-i -p -l -o -F -J -L -R -D", 1, takes_line=True),
}
_SHELLS = frozenset(["sh", "bash", "zsh", "dash", "ksh", "fish", "pwsh", "powershell", "cmd"])
_TAKES_LINE = re.compile(r"-[a-z]{0,3}c[a-z]?|-command|/c", re.I)
_INTERPRETERS = _SHELLS | {"source", ".", "python", "py", "node", "tsx", "ts-node", "ruby", "perl", "php"}
_INTERPRETER_OPTIONS = "-o -euo -eo -W -X --require --import -ExecutionPolicy"


class Command(NamedTuple):
    """A program, without its folder, and its words. `variables` are those that were set in front of it."""

    program: str
    words: tuple[str, ...]
    variables: tuple[str, ...] = ()

    @property
    def family(self) -> str:
        """The program without a version, as `python3.12` is `python` and `prisma@6` is `prisma`."""
        return self.program.partition("@")[0].rstrip("0123456789.") or self.program

    def script(self) -> "Command | None":
        """The script that it runs, if it is an interpreter, as a command of its own."""
        is_inline = any(word in ("-c", "-m") for word in self.words[:1])
        if self.family not in _INTERPRETERS or is_inline:
            return None
        return _command(_after_options(self.words, _Wrapper(_INTERPRETER_OPTIONS)), self.variables)


def commands_in(line: str) -> list[Command]:
    """Every command that a line runs, those within wrappers, interpreters and substitutions included."""
    return list(_run_by(line, (), 0))


def simple_commands(line: str) -> list[Command]:
    """The commands of a line as they are written, with nothing unwrapped."""
    return [
        command for simple in _LineSplitter(line).parse() if (command := _command(tuple(simple.words), ()))
    ]


@dataclass
class _Simple:
    words: list[str] = field(default_factory=list)
    heredoc: str = ""


class _LineSplitter:
    """Parts a line into simple commands."""

    def __init__(self, line: str) -> None:
        self._line = line
        self._at = 0
        self._found: list[_Simple] = []
        self._heredocs: list[tuple[str, _Simple]] = []  # their bodies start on the next line

    def parse(self, closing: str = "", depth: int = 0) -> list[_Simple]:
        """Read on to the end, or to the `closing` mark of a substitution."""
        simple, brackets = self._begin(), 0
        while token := self._next_word(simple, closing, depth):
            mark = token.group()
            if mark == closing and not brackets:
                break
            if token["heredoc"]:
                self._heredocs.append((token["ending"], simple))
            elif token["separator"]:
                brackets += (mark == "(") - (mark == ")" and brackets > 0)
                if mark == "\n":
                    self._read_heredocs()
                simple = self._begin()
        return self._found

    def _begin(self) -> _Simple:
        self._found.append(_Simple())
        return self._found[-1]

    def _next_word(self, simple: _Simple, closing: str, depth: int) -> re.Match[str] | None:
        """Add the next word, if there is one, and give the token that ends it."""
        pieces: list[str] = []
        while token := _TOKEN.match(self._line, self._at):
            self._at, kind = token.end(), token.lastgroup or ""
            if kind in ("space", "heredoc", "redirect", "separator") or token.group() == closing:
                break
            if kind == "plain" and not pieces and token.group().startswith("#"):
                end = self._line.find("\n", self._at)
                self._at = len(self._line) if end < 0 else end
            else:
                pieces.append(self._quoted(depth) if kind == "double" else self._piece(token, depth))
        if pieces:
            simple.words.append("".join(pieces))
        return token

    def _piece(self, token: re.Match[str], depth: int) -> str:
        if token.lastgroup == "backslash":  # before a letter it is far more often Windows's than an escape
            return "/"
        if token.lastgroup != "inner":
            return token[token.lastgroup or 0]
        if depth < _DEEPEST:
            self.parse("`" if token.group() == "`" else ")", depth + 1)
        return "$"

    def _quoted(self, depth: int) -> str:
        pieces = []
        while token := _IN_QUOTES.match(self._line, self._at):
            self._at = token.end()
            pieces.append(self._piece(token, depth))
        self._at += 1
        return "".join(pieces)

    def _read_heredocs(self) -> None:
        for ending, simple in self._heredocs:
            last_line = re.compile(rf"^[ \t]*{re.escape(ending)}(?=\)|\r?$)|\Z", re.M)
            if end := last_line.search(self._line, self._at):
                simple.heredoc, self._at = self._line[self._at : end.start()], end.end()
        self._heredocs.clear()


def _run_by(line: str, variables: tuple[str, ...], depth: int) -> Iterator[Command]:
    for simple in _LineSplitter(line).parse():
        command = _command(tuple(simple.words), variables)
        if command and command.program == "export":
            variables = (*variables[-_DEEPEST:], *command.words[:_DEEPEST])
        yield from _unwrapped(command, simple.heredoc, depth)


def _unwrapped(command: Command | None, heredoc: str, depth: int) -> Iterator[Command]:
    """A command, and those that it runs in turn."""
    if command is None or depth > _DEEPEST:
        return
    yield command
    inner = _inner(command, heredoc)
    if isinstance(inner, str):
        yield from _run_by(inner, command.variables, depth + 1)
    else:
        yield from _unwrapped(inner, heredoc, depth + 1)


def _inner(command: Command, heredoc: str) -> Command | str | None:
    """What a command runs: another, a line for a shell, or nothing."""
    program, words, variables = command
    if program == "command" and words[:1] in (("-v",), ("-V",)):
        return None
    verb = _subcommand(words)
    named = _WRAPPERS.get(f"{program} {words[verb]}") if verb < len(words) else None
    if wrapper := named or _WRAPPERS.get(program):
        rest = _after_options(words[verb + 1 :] if named else words, wrapper)
        if wrapper.takes_line:
            return " ".join(rest) or heredoc
        return None if rest and rest[0] in wrapper.own.split() else _command(rest, variables)
    if verb < len(words) and "--" in words[verb:]:  # as in `doppler run -- …`
        return _command(words[words.index("--", verb) + 1 :], variables)
    if program == "find":
        return _command(tuple(dropwhile(lambda word: not word.startswith("-exec"), words))[1:], variables)
    if command.family in ("python", "py") and "-m" in words[:3]:
        return _command(words[words.index("-m") + 1 :], variables)
    return _run_by_shell(command, heredoc) if program in _SHELLS else command.script()


def _run_by_shell(shell: Command, heredoc: str) -> Command | str:
    words, script = shell.words, shell.script()
    # An option after the script's name is the script's own.
    own = words[: len(words) - len(script.words)] if script else words
    start = next((at + 1 for at, word in enumerate(own) if _TAKES_LINE.fullmatch(word)), 0)
    return " ".join(words[start:]) if start else script or heredoc


def _subcommand(words: tuple[str, ...]) -> int:
    """Where a verb that runs a program stands, with only options before it; past the end if there is none."""
    for at, word in enumerate(words):
        if word in ("exec", "run", "dlx"):
            return at
        if not (word == "compose" or word.startswith("-") or (at and words[at - 1].startswith("-"))):
            break
    return len(words)


def _after_options(words: tuple[str, ...], wrapper: _Wrapper) -> tuple[str, ...]:
    valued, operands, at = wrapper.valued.split(), wrapper.operands, 0
    while at < len(words) and (words[at].startswith("-") or operands):
        operands -= not words[at].startswith("-")
        at += 2 if words[at] in valued else 1
    return words[at:]


def _command(words: tuple[str, ...], variables: tuple[str, ...]) -> Command | None:
    for at, word in enumerate(words):
        if word not in _KEYWORDS and not _ASSIGNMENT.match(word):
            program = _WINDOWS_ENDING.sub("", word.replace("\\", "/").rpartition("/")[2])
            return Command(program, words[at + 1 :], (*variables, *filter(_ASSIGNMENT.match, words[:at])))
    return None
