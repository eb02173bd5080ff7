"""Reads shell commands: the programs that they start, and the scripts that they name."""
