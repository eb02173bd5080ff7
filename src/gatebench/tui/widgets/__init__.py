"""Widgets that know nothing of gates."""
