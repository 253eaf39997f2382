"""Reading and writing a vault's files as a person or another program would."""

import ctypes
import json
import os
import subprocess
from contextlib import contextmanager

from tests.support.programs import in_environment, on_path


def save(path, *entries):
    """Write a clean § file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(("\n§\n".join(entries) + "\n").encode() if entries else b"")


def retype(path, old, new):
    """Replace some text by hand."""
    data = path.read_bytes()
    assert old.encode() in data
    path.write_bytes(data.replace(old.encode(), new.encode()))


def texts(vault, file=""):
    return [entry.text for entry in vault.entries(file=file)]


def ids(vault, file=""):
    return [entry.id for entry in vault.entries(file=file)]


def all_bytes(folder):
    """Every file below `folder`, by its relative path."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


class Hermes:
    """Hermes Agent's own memory store, run in its own environment on a home of the test's."""

    def __init__(self, home):
        self.home = home
        self.folder = home / "memories"
        self.folder.mkdir(parents=True)
        (home / "config.yaml").write_text("memory:\n  memory_enabled: true\n")
        self.limit = 2200

    def set_limit(self, limit):
        self.limit = limit
        (self.home / "config.yaml").write_text(f"memory:\n  memory_char_limit: {limit}\n")

    def start(self, code):
        """Run `code`, which has Hermes's `store`, and leaves anything to report in `result`."""
        script = (
            f"import json, os; os.environ['HERMES_HOME'] = {str(self.home)!r}\n"
            "from tools.memory_tool import MemoryStore\n"
            f"store = MemoryStore(memory_char_limit={self.limit}); store.load_from_disk(); result = None\n"
            f"{code}\nprint(json.dumps(result))"
        )
        command = [in_environment("hermes", "python"), "-X", "utf8", "-I", "-c", script]
        return subprocess.Popen(command, stdout=subprocess.PIPE, cwd=self.home)

    def run(self, code):
        with self.start(code) as process:
            output = process.communicate(timeout=60)[0]
        assert process.returncode == 0
        return json.loads(output)


@contextmanager
def bound_by_modes():
    """Have file modes bind this thread even as root, which on Linux means setting its capabilities aside."""
    if os.geteuid():
        yield
        return
    libc, header, held = ctypes.CDLL(None), (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    assert libc.capget(header, held) == 0
    none_in_effect = (ctypes.c_uint32 * 6)(0, held[1], held[2], 0, held[4], held[5])
    assert libc.capset(header, none_in_effect) == 0
    try:
        yield
    finally:
        libc.capset(header, held)


def workspaces(vault):
    """The folder that each project file names."""
    return {name: project.workspace for name, project in vault.projects().items()}


def git(where, *arguments, check=True):
    """Run git in a folder, and give back what it prints."""
    command = [on_path("git"), "-c", "user.name=t", "-c", "user.email=t@example.org", "-C", where, *arguments]
    return subprocess.run(command, check=check, capture_output=True, text=True).stdout


def files_holding(folder, words):
    """The files below `folder` that hold some words, in any case."""
    return [name for name, data in all_bytes(folder).items() if words.lower().encode() in data.lower()]
