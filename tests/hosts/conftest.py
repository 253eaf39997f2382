"""Fixtures for the tests of hosts."""

import os
import shutil
import signal
import subprocess
from contextlib import suppress

import pytest

from vault.hosts.hooks import cold


@pytest.fixture(autouse=True)
def no_learner_outlives_its_test(tmp_path):
    """A session's end starts one that is detached, and would retry for minutes once the scripted model is gone."""
    program = shutil.which("ps")  # before the test changes the PATH
    yield
    if not program:
        return
    listing = subprocess.run(
        [program, "-axww", "-o", "pid=,args="], capture_output=True, text=True, check=True
    )
    for line in listing.stdout.splitlines():
        if f"-m {cold.__name__} " in line and f" {tmp_path}{os.sep}" in line:
            with suppress(ProcessLookupError):
                os.killpg(int(line.split()[0]), signal.SIGKILL)
