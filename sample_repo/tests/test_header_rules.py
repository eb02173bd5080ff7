"""The rules of the headers gate. These say nothing of its exit code."""

import unittest

from scripts.check_headers import header_problems


class HeaderRules(unittest.TestCase):
    def test_a_whole_header(self):
        assert header_problems("---\ntitle: Leeks\ndate: 2025-02-28\n---\n") == []

    def test_no_header(self):
        assert header_problems("Leeks\n") == [(1, "no header")]

    def test_no_title(self):
        assert header_problems("---\ndate: 2025-02-28\n---\n") == [(1, "no title")]

    def test_a_day_that_never_was(self):
        assert header_problems("---\ntitle: Leeks\ndate: 2025-02-30\n---\n") == [(3, "not a date")]
