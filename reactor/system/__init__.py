"""The machine: subprocesses, the sandbox, outgoing HTTP, and calls into users' code."""
