"""Compares a noisy test suite with its baseline."""
