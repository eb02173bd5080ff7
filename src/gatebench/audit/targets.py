"""Works out which files a gate checks, and where a new file would be checked too."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path

from msgspec import Struct

from gatebench.commands.checkers import TEST_RUNNERS
from gatebench.commands.scripts import paths_named
from gatebench.languages.source_files import source_bytes
from gatebench.repo.files import TOOL_OWNED_NAMES, patterns
from gatebench.running.trace import Trace
from gatebench.suite.model import Gate
from gatebench.suite.own_files import OwnFiles
from gatebench.suite.schema import CONFIG_NAME
from gatebench.syscalls import uses as use

PLANTED = "planted"
_MOST_PLACES = 8
TEST_FILE = re.compile(r"(?:^|/)(?:tests?/|__tests__/|test_|conftest)|[._-](?:test|spec)\.\w+$")
_PATH_WORD = re.compile(r"[\w.@+-]+(?:/[\w.@+-]+)*")


class Place(Struct, frozen=True):
    """A folder, and how the names start and end that the gate checks there."""

    folder: str
    prefix: str
    suffix: str

    def path(self, stem: str = PLANTED) -> str:
        return os.path.join(self.folder, f"{self.prefix}{stem}{self.suffix}")


def spread(items: Sequence[str], most: int) -> list[str]:
    """At most so many, taken evenly from the first to the last."""
    if len(items) <= most:
        return list(items)
    return [items[index * (len(items) - 1) // max(most - 1, 1)] for index in range(most)]


def _common_start(names: list[str]) -> str:
    columns = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    return "".join(letters[0] for letters in columns)


class Targets:
    """What may be edited for one gate: never its own code or settings. `tree` is the repository's files."""

    def __init__(
        self, root: Path, gate: Gate, own: OwnFiles, trace: Trace | None, tree: Collection[str]
    ) -> None:
        self.root, self.own, self.trace = root, own, trace
        self._gate, self._tree = gate, tree
        # The files that it was seen to read, or else to look at.
        self.seen: list[str] = []
        if trace:
            self.seen = self._editable(trace.files_read) or self.looked_at
        self.files = self.seen or self._editable(self._guessed())
        # The tests that a test runner runs are its own code.
        self.tests = list(filter(TEST_FILE.search, self.files)) if own.starts(TEST_RUNNERS) else []
        if self.tests:
            self.files = sorted(set(self.files).difference(self.tests))

    @cached_property
    def looked_at(self) -> list[str]:
        """The files of which it asked whether they are there, or how large."""
        return self._editable(self.trace.used_in_root(use.LOOKED_AT)) if self.trace else []

    @cached_property
    def code(self) -> list[str]:
        """The files of its own code."""
        read = self.trace.files_read if self.trace else sorted(self._tree)
        modules = filter(self.own.is_module_it_uses, read)
        return list(dict.fromkeys([*self.own.texts, *sorted(self.own.code), *modules]))

    @cached_property
    def settings(self) -> list[str]:
        """The settings files that it reads."""
        read = self.trace.files_read if self.trace else sorted(path for path in self._tree if "/" not in path)
        return [
            path for path in read if path in self._tree and path != CONFIG_NAME and self.own.is_setting(path)
        ]

    def _editable(self, paths: Sequence[str]) -> list[str]:
        in_tree = [path for path in paths if path in self._tree and path.isprintable()]
        return [path for path in in_tree if not self.own.includes(path)]

    def _guessed(self) -> list[str]:
        """By its `inputs`, else by the paths in its arguments and its code, else every file."""
        files = sorted(self._tree)
        if self._gate.inputs:
            return list(filter(patterns(self._gate.inputs).match_file, files))
        folders = tuple(f"{path}/" for path in self.named_paths)
        named = [path for path in files if f"{path}/".startswith(folders)]
        return self._editable(named) or files

    @cached_property
    def named_paths(self) -> set[str]:
        """The files and folders that its command or its code names."""
        folders = {os.path.dirname(path) for path in self._tree}
        folders |= {str(parent) for folder in folders for parent in Path(folder).parents}
        named = set(paths_named(self.root, self._gate.run))
        for word in set(_PATH_WORD.findall(self.own.text)):
            # It may follow a variable, as in `$ROOT/src`.
            named.update(map(os.path.normpath, (word, word.partition("/")[2] or word)))
        return {path for path in named - {"."} if path in self._tree or path in folders}

    def holds_own_code(self, path: str) -> bool:
        """Whether the path is one of the gate's own files, or a folder with one."""
        return any(f"{own}/".startswith(f"{path}/") for own in (*self.code, *self.settings, CONFIG_NAME))

    def may_create(self, path: str) -> bool:
        """A new folder would make a gate look alive that still reads one which was renamed."""
        file = self.root / path
        return os.path.isdir(file.parent) and not os.path.lexists(file) and not self.own.is_setting(path)

    def sample(self, most: int) -> list[str]:
        """Some of its files: those that it names, and others from all over the tree."""
        named = spread([path for path in self.files if path in self.named_paths], most)
        others = [path for path in self.files if path not in self.named_paths]
        chosen = [*named, *spread(others, max(most - len(named), most // 2))]
        return [path for path in chosen if os.path.isfile(self.root / path)]

    @cached_property
    def _names(self) -> dict[tuple[str, str], list[str]]:
        """The names of its files, by folder and suffix."""
        names: dict[tuple[str, str], list[str]] = defaultdict(list)
        for path in (*self.files, *self.tests):
            folder, name = os.path.split(path)
            names[folder, os.path.splitext(name)[1]].append(name)
        return names

    def place_beside(self, path: str) -> Place:
        """The names follow what the checked files there have in common, such as `test_` or `.spec.ts`."""
        folder, suffix = os.path.dirname(path), os.path.splitext(path)[1]
        names = self._names.get((folder, suffix), [])
        if len(names) < 2:
            affixes = re.fullmatch(r"(test_)?.+?((?:[._-](?:test|spec))?(?:\.\w+)?)", "".join(names))
            return (
                Place(folder, affixes[1] or "", affixes[2])
                if affixes and names
                else Place(folder, "", suffix)
            )
        start, end = _common_start(names), _common_start([name[::-1] for name in names])[::-1]
        return Place(folder, re.sub(r"[^_.-]*$", "", start), re.sub(r"^[^_.-]*", "", end))

    @cached_property
    def places(self) -> list[Place]:
        """Where it would come upon a new file. The kinds of file that it reads most come first."""
        by_kind: dict[tuple[str, str], list[tuple[str, str]]] = defaultdict(list)
        for folder, suffix in self._names:
            if (
                self._may_list(folder)
                and os.path.join(folder, self._names[folder, suffix][0]) not in self.tests
            ):
                area = max(
                    (path for path in self.named_paths if f"{folder}/".startswith(f"{path}/")), default=""
                )
                by_kind[area, suffix].append((folder, suffix))
        kinds = sorted(by_kind.values(), key=lambda keys: -sum(len(self._names[key]) for key in keys))
        fullest = [max(keys, key=lambda key: len(self._names[key])) for keys in kinds]
        examples = (os.path.join(key[0], self._names[key][0]) for key in fullest)
        texts = (path for path in examples if b"\0" not in source_bytes(self.root, path))
        places = map(self.place_beside, islice(texts, _MOST_PLACES))
        return [*places, *self._unfilled_places()][:_MOST_PLACES]

    def may_hold(self, path: str) -> bool:
        """Whether the gate may look at a file with this path."""
        return path in self._tree or self._may_list(os.path.dirname(path))

    def _may_list(self, folder: str) -> bool:
        """A gate that asks git for its files lists no folder."""
        if not os.path.isdir(self.root / folder):
            return False
        if not self.trace or self.trace.uses_of(folder or ".") & use.ANY_LISTING:
            return True
        return self._reads_gits_index

    @cached_property
    def _reads_gits_index(self) -> bool:
        return self.trace is not None and any(path.endswith(".git/index") for path in self.trace.paths)

    def _unfilled_places(self) -> list[Place]:
        """The folders that it names and lists but reads nothing in, with the suffixes in its text."""
        if not self.trace:
            return []
        filled = {folder for folder, _ in self._names} if self.seen else set()
        listed = [path for path in self.trace.used_in_root(use.LISTED) if path in self.named_paths]
        suffixes = dict.fromkeys(re.findall(r"""[*'"](\.[A-Za-z]\w{0,5})\b""", self.own.text))
        return [
            Place(folder, "", suffix)
            for folder in listed
            if folder not in filled and TOOL_OWNED_NAMES.isdisjoint(folder.split("/"))
            for suffix in list(suffixes)[:2]
        ]
