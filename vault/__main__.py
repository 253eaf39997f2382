"""`python -m vault`, the same as the `memvault` command."""

from vault.cli import main

main()
