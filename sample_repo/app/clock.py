"""The almanac's idea of now. All other code takes the day as an argument."""

import os
import time
from datetime import date, timedelta

EPOCH = date(1970, 1, 1)


def build_day():
    """SOURCE_DATE_EPOCH pins the day, so that two builds give the same pages."""
    # gate:allow-wall-clock a preview has no pinned day, so it shows today
    seconds = os.environ.get("SOURCE_DATE_EPOCH") or time.time()
    return EPOCH + timedelta(seconds=int(seconds))


def stopwatch():
    started = time.monotonic()
    return lambda: time.monotonic() - started
