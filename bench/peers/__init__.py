"""The systems that the speed benchmark times, each in a process and an environment of its own."""
