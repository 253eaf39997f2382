"""A short run of the soak in bench/, and proof that its audit can fail."""

import json
import subprocess
import sys

from bench.soak.audit import faults
from bench.soak.ledger import Ledger, wording
from tests.support.programs import ROOT, in_environment

SHORT_SOAK = """
import json, pathlib, sys
from bench.soak.__main__ import soak
print(json.dumps(soak(pathlib.Path(sys.argv[1]), pathlib.Path(sys.argv[2]), kills=100, seed=7)))
"""


def test_kills_among_hermes_an_editor_and_a_formatter_lose_nothing(tmp_path):
    # The soak forks, which a test process with threads of its own must not do.
    command = [sys.executable, "-c", SHORT_SOAK, tmp_path, in_environment("hermes", "python")]

    counts, found = json.loads(subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True).stdout)

    assert found == []
    assert min(counts["Acknowledged writes"], counts["Hermes's writes"], counts["Editor saves"]) > 5
    assert counts["Formatter saves"] > 2


def test_the_audit_notices_a_lost_and_a_doubled_entry(tmp_path, vault):
    ledger = Ledger(tmp_path / "ledger")
    for token in ("lost", "doubled"):
        ledger.note("ok", token, 1)
    for file in ("USER", "MEMORY"):
        vault.add(wording("doubled", 1), file=file)

    assert [kind for kind, _ in faults(vault, {"writer": ledger})] == ["writes lost", "duplicated"]
