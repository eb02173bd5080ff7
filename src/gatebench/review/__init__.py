"""Tells whether a change loosens the checks: the engine of `gatebench review`."""
