"""Guards: the commands that would break a rule.

A guard matches a simple command that runs its program and has all of its other words, in any order.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Generic, TypeVar

from vault.errors import InvalidInput
from vault.text.shell import Command, commands_in, simple_commands

T = TypeVar("T")

MAX_GUARD_CHARS = 200
# Claude Code labels this a hook's error, so it says first that it is none.
HELD = "Not an error: memvault held this command once, before it ran, because it may break this rule."
# Longer runs after one dash are names, such as find's `-delete`.
_FLAGS_IN_GUARD, _FLAGS_IN_COMMAND = re.compile(r"-[A-Za-z]{2,3}"), re.compile(r"-[A-Za-z]{2,5}")
_SEPARATORS = re.compile(r"[\\@:=]")
_OPTION_WITH_VALUE = re.compile(r"--?[\w-]+=.+", re.S)


class GuardIndex(Generic[T]):
    """Guards, each with what it stands for, looked up by their program."""

    def __init__(self, guards: Iterable[tuple[str, T]]) -> None:
        self._by_program: dict[str, list[tuple[str, Command, T]]] = {}
        for guard, owner in guards:
            if wanted := _wanted(guard):
                self._by_program.setdefault(wanted.program, []).append((guard, wanted, owner))

    def matching(self, line: str) -> Iterator[tuple[str, T]]:
        """Each guard that a shell line matches."""
        for command in commands_in(line) if self._by_program else ():
            candidates = self._by_program.get(command.program, [])
            if command.family != command.program:
                # `pip install` means pip3 too, while `python` alone is there to tell it from python3.
                candidates = candidates + [c for c in self._by_program.get(command.family, []) if c[1].words]
            if candidates:
                words = _Words(command)
                yield from ((guard, owner) for guard, wanted, owner in candidates if words.hold(wanted.words))


def matches(guard: str, line: str) -> bool:
    """Whether a guard holds a shell line."""
    return any(GuardIndex([(guard, None)]).matching(line))


def check_guard(guard: str) -> str:
    """The guard with its spacing tidied. Raises `InvalidInput` unless it is one simple command."""
    tidy = " ".join(guard.split())
    if len(tidy) > MAX_GUARD_CHARS:
        raise InvalidInput(
            f"A guard has at most {MAX_GUARD_CHARS} characters: give only the words that matter."
        )
    if not _wanted(tidy):
        raise InvalidInput(
            f"The guard {tidy!r} is not one command: give a program and its words, such as “git push --force”."
        )
    return tidy


class _Words:
    """A command's words, in each of the spellings that a guard may use."""

    def __init__(self, command: Command) -> None:
        self._all = set()
        for word in (*command.words, *command.variables):
            name, _, value = word.partition("=")
            # A command acts on the end of `HEAD:main`, and on either side of `deploy@prod` or `lodash@4`.
            targets = re.split("[@:]", word) if "@" in word else [word.rpartition(":")[2].lstrip("+")]
            targets += [target.removeprefix("refs/heads/") for target in targets]
            self._all |= {word, name, value, value.rpartition("=")[2], _as_path(word), *targets}
            if _FLAGS_IN_COMMAND.fullmatch(word):
                self._all |= {f"-{letter}" for letter in word[1:]}
        self._paths = _SEPARATORS.sub("/", "".join(f"/{word}/\0" for word in self._all))
        self._phrases = " ".join("\0".join(command.words).casefold().split())

    def hold(self, wanted: Iterable[str]) -> bool:
        """Whether all are there."""
        return all(word in self._all or self._is_within_a_word(word) for word in wanted)

    def _is_within_a_word(self, word: str) -> bool:
        """A quoted phrase may be part of a query, and a file's or a host's name part of a path or an address."""
        if word.startswith("*."):  # any file of a type
            return any(own.endswith(word[1:]) for own in self._all)
        if word.isalpha() and word.isupper() and len(word) > 2:  # a keyword, as in `psql DROP`
            return re.search(rf"(?<![\w./-]){word.casefold()}(?![\w./-])", self._phrases) is not None
        if " " in word:
            return word.casefold() in self._phrases
        if "/" not in word and "." not in word:
            return False
        path = _as_path(word)
        steps = _SEPARATORS.sub("/", path).strip("/")
        return path in self._all or (bool(steps.strip("./~")) and f"/{steps}/" in self._paths)


@lru_cache(maxsize=4_096)
def _wanted(guard: str) -> Command | None:
    """The program that a guard names, and every word that it asks for. A script is one however it is started."""
    commands = simple_commands(guard)
    if len(commands) != 1 or commands[0].program.startswith("-") or not commands[0].program:
        return None
    script = commands[0].script()
    command = script if script and "." in script.program else commands[0]
    words = list(command.variables)
    for word in command.words:
        if _FLAGS_IN_GUARD.fullmatch(word):
            words += [f"-{letter}" for letter in word[1:]]
        else:
            words += word.split("=", 1) if _OPTION_WITH_VALUE.fullmatch(word) else [word]
    return Command(command.program, tuple(words))


def _as_path(word: str) -> str:
    return word.removeprefix("./").rstrip("/") or word[:1]
