"""The real programs that tests run. `python run.py test` installs them all."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MEMVAULT = [sys.executable, "-m", "vault"]


def in_environment(environment, program):
    """A program in one of the environments under `.envs/`, such as `("hermes", "python")` or `("dsh", "dsh")`."""
    scripts = ROOT / ".envs" / environment / ("Scripts" if os.name == "nt" else "bin")
    return _required(shutil.which(program, path=scripts), f"{program} in .envs/{environment}")


def from_npm(pattern, environment="npm"):
    """A program among the npm packages under `.envs/`, by a glob such as `prettier/bin/prettier.cjs`."""
    found = sorted((ROOT / ".envs" / environment / "node_modules").glob(pattern))
    return _required(str(found[0]) if found else None, f"{pattern} in .envs/{environment}")


def on_path(*names):
    """The first of these programs that is installed."""
    return _required(next(filter(None, map(shutil.which, names)), None), names[0])


def memvault(*arguments, stdin="", check=True, **options):
    """Run the command in a process of its own."""
    done = subprocess.run(
        [*MEMVAULT, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=120,
        **options,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert not check or done.returncode == 0, done.stderr
    return done


def eventually(condition, seconds=20):
    """Wait for something that another thread or process does, and give back its result."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def _required(path, name):
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path
