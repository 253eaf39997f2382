"""These tests are for Windows alone. `.ci/windows` runs them under Wine."""

import sys

collect_ignore_glob = [] if sys.platform == "win32" else ["test_*.py"]
