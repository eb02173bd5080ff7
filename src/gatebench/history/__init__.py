"""Verdicts over time: drift, alerts, calibration and metrics."""
