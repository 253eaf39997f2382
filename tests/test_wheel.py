"""The wheel holds everything that runs, the page's and the plugins' files included."""

import subprocess
import sys
import zipfile

from tests.support.programs import ROOT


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
