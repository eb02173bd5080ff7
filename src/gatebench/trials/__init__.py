"""Runs trials: commands on an edited tree, in a sandbox that discards all that they write.

`runner.py` is the interface. It takes a `Snapshot` of the tree, and gives each trial a `Workspace` of one of
two backends: `overlay_*` mounts the repository at its own path, and `copy_*` keeps copies at other paths.
"""
