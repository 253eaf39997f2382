"""What any program needs of the operating system: atomic files, locks, SQLite and child processes."""
