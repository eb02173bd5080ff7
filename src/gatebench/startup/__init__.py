"""Code that runs inside a gate's own Python, which finds this folder on its PYTHONPATH.

That Python may be old, so its modules use quoted annotations and the standard library alone.
"""
