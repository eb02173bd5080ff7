"""Shows the engine's report objects. Nothing here judges, counts or chooses an exit code.

`presenters/` has a module for each command: what its report says, as text, as JSON and as cases for CI.
`formats/` has a module for each format: how that is written. A new format goes there.
"""
