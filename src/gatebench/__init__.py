"""A terminal workbench for CI gates."""
