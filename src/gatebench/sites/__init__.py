"""Finds a gate's sites: the places where a failure gets its non-zero status."""
