"""The selected gate in detail, one module a tab."""
