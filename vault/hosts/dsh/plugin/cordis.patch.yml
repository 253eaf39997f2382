# For `dsh plugin add`. `memvault install dsh` writes a row of its own, with the interpreter and vault pinned.
- insert:
    - id: memvault
      name: dsh-memvault
