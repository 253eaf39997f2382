"""A vault that the last release's own code runs, in a process of its own."""

import io
import json
import os
import subprocess
import sys
import tarfile
from types import SimpleNamespace

from tests.support.programs import ROOT, on_path

COMMIT = "e18a225"  # 0.2.0
_SERVE = """
import functools, json, sys
import vault
from vault.errors import VaultError
from vault.json_data import to_data

now = 0
with vault.Vault(sys.argv[1], clock=lambda: now) as opened:
    print(json.dumps(vault.__file__), flush=True)
    for line in sys.stdin:
        now, name, arguments, options = json.loads(line)
        try:
            answer = to_data(functools.reduce(getattr, name.split("."), opened)(*arguments, **options))
        except VaultError as error:
            answer = {"error": str(error)}
        print(json.dumps(answer), flush=True)
"""


def unpack(folder):
    """Put the release's package in a folder, from this repository's history."""
    command = [on_path("git"), "-C", ROOT, "archive", COMMIT, "vault"]
    with tarfile.open(
        fileobj=io.BytesIO(subprocess.run(command, capture_output=True, check=True).stdout)
    ) as tar:
        tar.extractall(folder, filter="data")
    return folder


class LastRelease:
    """Calls `Vault`'s methods by name. An answer is plain data, and an error is one with `error`."""

    def __init__(self, package, folder, clock):
        self.folder, self._clock = folder, clock
        folder.mkdir(exist_ok=True)
        self._process = subprocess.Popen(
            [sys.executable, "-c", _SERVE, folder],
            cwd=package,
            env=os.environ | {"PYTHONPATH": str(package)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        assert self._answer().startswith(str(package))

    def call(self, name, *arguments, **options):
        print(
            json.dumps([self._clock(), name, arguments, options], default=str),
            file=self._process.stdin,
            flush=True,
        )
        return self._answer()

    def close(self):
        if self._process.returncode is None:
            self._process.communicate()

    def _answer(self):
        return json.loads(
            self._process.stdout.readline(), object_hook=lambda fields: SimpleNamespace(**fields)
        )
