"""Pair a script with its controls: a self-test flag, and the test files that are about it."""

import os
import re
from collections import defaultdict
from itertools import chain
from pathlib import PurePosixPath

from gatebench.commands.calls import calls
from gatebench.commands.scripts import scripts_of
from gatebench.discovery.known_commands import KnownCommand
from gatebench.discovery.scripts import accepted_flag, code_in, is_script
from gatebench.discovery.searched_files import SearchedFiles
from gatebench.discovery.start_commands import StartCommands
from gatebench.suite.control_files import tested_name

SELF_TEST_FLAG = r"--self[-_]?(?:test|check)s?"
_STATUS = r"(?i)(?:status|code|\brc|\$\?|main\([^()]*\))[\"')}]*"
_EXPECTS_SUCCESS = re.compile(rf"{_STATUS}(?: *(?:===?|-eq|,)|\.to(?:Be|Equal)\() *0\b|check=True|check_call")
_EXPECTS_FAILURE = re.compile(
    rf"{_STATUS}(?:(?: *(?:===?|-eq|,)|\.to(?:Be|Equal)\() *(?![0 ])| *(?:!==?|>|in\b)|\.not\.|\.toBeGreater)"
    r"|raises|throws|toThrow|notEqual|NotEqual|notStrictEqual|CalledProcessError"
)


class ControlFinder:
    """Proposes the control commands for a gate's script."""

    def __init__(self, files: SearchedFiles, known: list[KnownCommand], starts: StartCommands) -> None:
        self._files, self._known, self._starts = files, known, starts
        # Test files by the name of what they test, and all other files by their own.
        self._tests: dict[str, list[str]] = defaultdict(list)
        self._others: dict[str, list[str]] = defaultdict(list)
        for path in files.paths:
            if name := tested_name(path):
                self._tests[_normalized(name)].append(path)
            else:
                self._others[_normalized(PurePosixPath(path).stem)].append(path)

    def controls_for(self, script: str, run: str) -> tuple[str, ...]:
        tests = self._test_files(script) or self._shared_test(script)
        tests = [test for test in tests if not _only_expects_success(code_in(self._files, test))]
        commands = [self._self_test(script, run), *map(self._starts.test, tests)]
        return tuple(command for command in commands if command and command != run)

    def _self_test(self, script: str, run: str) -> str | None:
        """The command that runs the script's own self-test, if it has one."""
        for command in self._known:
            runs_it = command.script and command.script.path == script
            if runs_it and re.search(SELF_TEST_FLAG, command.step.text) and command.stands_alone:
                return command.from_the_root
        flag = accepted_flag(self._files.text(script), SELF_TEST_FLAG)
        if not flag:
            return None
        return f"{self._without_arguments(script, run)} {flag}"

    def _without_arguments(self, script: str, run: str) -> str:
        """The start of `run`, up to the script's name. The usual start, if `run` pipes into the script."""
        before, name, _ = run.partition(os.path.basename(script))
        for call in calls(before + name)[-1:]:
            started = [(found.path, found.arguments) for found in scripts_of(self._files.root, call)]
            if started == [(script, ())] and len(call.stages) == 1 and not call.is_quoted:
                return before + name
        return self._starts.script(script)

    def _test_files(self, script: str) -> list[str]:
        """The test files that are named after the script, with or without its `check_`."""
        stem = _normalized(PurePosixPath(script).stem)
        subject = re.sub(r"^(check|verify|validate|lint)_|_check$", "", stem)
        found = []
        for name in dict.fromkeys((stem, subject, f"{subject}_check", f"{subject}_gate")):
            rivals = [path for path in self._others[name] if path != script and is_script(self._files, path)]
            for test in self._tests[name]:
                if is_script(self._files, test) and self._is_about(
                    test, script, rivals, has_whole_name=name == stem
                ):
                    found.append(test)
        return found

    def _shared_test(self, script: str) -> list[str]:
        """The test file that names the script most often, and at least twice. One file may test many."""
        stem = PurePosixPath(script).stem
        if len(self._others[_normalized(stem)]) > 1 or not re.search("[-_]", stem):
            return []  # the name could mean something else
        name = re.compile(rf"(?<![\w-]){re.escape(stem)}(?![\w-])")
        mentions = {}
        for test in chain(*self._tests.values()):
            if is_script(self._files, test) and stem in self._files.text(test):
                mentions[test] = len(name.findall(code_in(self._files, test)))
        best = max(mentions, key=mentions.__getitem__, default=None)
        return [best] if best and mentions[best] > 1 else []

    def _is_about(self, test: str, script: str, rivals: list[str], has_whole_name: bool) -> bool:
        """Whether `test` is about `script`, and not one of its `rivals`, the other scripts that it may test.

        `test_links.py` may be about a `links.py`, and would then prove nothing of `check_links.py`.
        """
        text, file = _normalized(self._files.text(test)), PurePosixPath(script)
        namesakes = [
            path for path in rivals if _normalized(PurePosixPath(path).stem) == _normalized(file.stem)
        ]
        if namesakes:
            return all(_nearness(test, text, script) >= _nearness(test, text, path) for path in namesakes)
        return has_whole_name or _normalized(file.stem) in text


def _only_expects_success(code: str) -> bool:
    """Such a test passes for a gate that is dead, too."""
    return _EXPECTS_SUCCESS.search(code) is not None and _EXPECTS_FAILURE.search(code) is None


def _normalized(name: str) -> str:
    return name.lower().replace("-", "_")


def _nearness(test: str, text: str, script: str) -> tuple[bool, int, int]:
    """A rank for how likely the test, whose text is `text`, is about this one of several namesakes."""
    shared = set(test.split("/")[:-1]) & set(script.split("/")[:-1])
    return _normalized(script) in text, len(shared), -script.count("/")
