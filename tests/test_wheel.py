"""The wheel holds everything that runs, the page's and the plugins' files included, and needs no compiler."""

import itertools
import os
import subprocess
import sys
import tomllib
import zipfile
from concurrent.futures import ThreadPoolExecutor

from packaging.requirements import Requirement
from uv import find_uv_bin

from tests.support.programs import ROOT

PYTHONS = ("3.11", "3.12", "3.13", "3.14")
# uv's name for each system, its macOS, and what Python says there: `sys.platform`, the machine and the kernel.
SYSTEMS = {
    "macOS 13, Apple silicon": (
        "aarch64-apple-darwin",
        "13.0",
        "darwin",
        "arm64",
        "Darwin Kernel Version 22.6.0",
    ),
    "macOS 14, Apple silicon": (
        "aarch64-apple-darwin",
        "14.0",
        "darwin",
        "arm64",
        "Darwin Kernel Version 23.6.0",
    ),
    "macOS 13, Intel": ("x86_64-apple-darwin", "13.0", "darwin", "x86_64", "Darwin Kernel Version 22.6.0"),
    "macOS 15, Intel": ("x86_64-apple-darwin", "15.0", "darwin", "x86_64", "Darwin Kernel Version 24.6.0"),
    "Windows": ("x86_64-pc-windows-msvc", "", "win32", "AMD64", "10.0.22631"),
    "Linux, x86-64": ("x86_64-manylinux_2_28", "", "linux", "x86_64", "#1 SMP"),
    "Linux, Arm": ("aarch64-manylinux_2_28", "", "linux", "aarch64", "#1 SMP"),
}
BY_KEYWORD_ONLY = {(system, "3.14") for system in SYSTEMS if "13" in system or "Intel" in system}


def resolved(system, python, *options):
    """The version of each package that an installer would pick there."""
    target, macos, platform, machine, kernel = SYSTEMS[system]
    # uv knows no kernel's version but that of the machine it runs on, so our own markers are settled first.
    facts = {"sys_platform": platform, "platform_machine": machine, "platform_version": kernel}
    facts |= {"python_version": python}
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    needed = [
        line.partition(";")[0]
        for line in listed
        if not (marker := Requirement(line).marker) or marker.evaluate(facts)
    ]
    command = [
        find_uv_bin(),
        "pip",
        "compile",
        "-",
        "--system-certs",
        "--no-header",
        "--no-annotate",
        "--quiet",
    ]
    command += ["--python", sys.executable, "--python-platform", target, "--python-version", python]
    done = subprocess.run(
        [*command, *options],
        input="\n".join(needed),
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": macos},
    )
    assert done.returncode == 0, f"{system}, Python {python}: {done.stderr}"
    return dict(line.split("==") for line in done.stdout.splitlines())


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )

    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}

    files = (
        path for path in (ROOT / "vault").rglob("*") if path.is_file() and "__pycache__" not in path.parts
    )
    assert shipped == {path.relative_to(ROOT).as_posix() for path in files}


def test_every_system_installs_from_wheels_alone():
    places = list(itertools.product(SYSTEMS, PYTHONS))
    # The time goes in waiting for the registry.
    with ThreadPoolExecutor(len(places)) as pool:
        from_wheels = list(pool.map(lambda place: resolved(*place, "--only-binary", ":all:"), places))

    for place, versions in zip(places, from_wheels, strict=True):
        # Left to itself, an installer takes a newer version that it must build over an older one with a wheel.
        assert resolved(*place, "--offline") == versions, place
        assert ("onnxruntime" in versions) == (place not in BY_KEYWORD_ONLY), place
        assert ("tzdata" in versions) == ("Windows" in place), place
