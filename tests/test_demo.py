"""The README's first command does what it says."""

import re
import subprocess
import sys

from tests.support.files import all_bytes
from tests.support.programs import ROOT

# The tests' own environment stands in for the one that the demo would install.
DEMO = "import pathlib, sys, run; run.environment = lambda _: pathlib.Path(sys.executable); run.demo()"


def test_the_demo_runs_the_main_job_and_leaves_the_sample_alone():
    before = all_bytes(ROOT / "sample_vault")

    done = subprocess.run(
        [sys.executable, "-c", DEMO], cwd=ROOT, capture_output=True, encoding="utf-8", check=True
    )

    _, _, recall, _, uncued, _, cued, search, rest = done.stdout.split("\n$ memvault ")
    log, _, next_session = re.split(r"\n\((?:a|the next) session.*", rest)
    assert "vegetarian" in recall
    assert ("02:00" in uncued, "02:00" in cued) == (False, True)
    assert all("port 3081" in output for output in (search, log, next_session))
    [section] = [part for part in next_session.split("\n# ") if "generated client" in part]
    assert "follow" in section.splitlines()[0]
    assert "refund.ts" in next_session
    assert all_bytes(ROOT / "sample_vault") == before
