import unittest
from datetime import date

from app.moon import phase


class Eclipses(unittest.TestCase):
    def test_the_sun_is_eclipsed_at_new_moon(self):
        assert phase(date(2024, 4, 8)) == "new"

    def test_the_moon_is_eclipsed_when_full(self):
        assert phase(date(2025, 3, 14)) == "full"

    def test_a_week_after_new_it_waxes(self):
        assert phase(date(2024, 4, 15)) == "waxing"
