"""The moon's phase, near enough for a gardener."""

from datetime import date

A_NEW_MOON = date(2000, 1, 6)
MONTH_DAYS = 29.530588
PHASES = ("new", "waxing", "full", "waning")


def phase(day):
    turn = (day - A_NEW_MOON).days / MONTH_DAYS
    return PHASES[round(turn * len(PHASES)) % len(PHASES)]
