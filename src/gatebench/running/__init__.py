"""Runs a gate: its process, output, readings and reads, and the verdict that they add up to."""
