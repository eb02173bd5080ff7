"""The headers gate from end to end, as CI runs it."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

GATE = Path("scripts/check_headers.py").resolve()


def exit_code(*posts):
    with tempfile.TemporaryDirectory() as root:
        Path(root, "posts").mkdir()
        for number, text in enumerate(posts):
            Path(root, "posts", f"{number}.md").write_text(text)
        return subprocess.run([sys.executable, GATE], cwd=root, capture_output=True).returncode


class HeaderGate(unittest.TestCase):
    def test_a_good_post_passes(self):
        assert exit_code("---\ntitle: Leeks\ndate: 2025-02-28\n---\n") == 0

    def test_a_bad_post_fails(self):
        assert exit_code("Leeks\n") == 1

    def test_no_posts_is_no_pass(self):
        assert exit_code() == 3
