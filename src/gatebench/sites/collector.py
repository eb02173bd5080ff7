"""Reads the files of one script, and collects the sites and notes that are found in them."""

import os
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tree_sitter import Node

from gatebench.languages.all_languages import LANGUAGES, LanguageName
from gatebench.languages.grammars import has_too_many_indents, parse_as
from gatebench.languages.source_files import SourceFiles, source_bytes
from gatebench.languages.syntax_trees import ParsedFile
from gatebench.sites.model.blocks import CodeBlock
from gatebench.sites.model.expr import Expression
from gatebench.sites.site import Kind, ScriptSites, Site, Splice, why_unreadable
from gatebench.sites.tracer.clues import guarding_code

# The front ends recurse through a tree, and tree-sitter slows down with each level.
_DEEPEST_SYNTAX = 250
# Steps are counted, not seconds, so that a gate has the same sites on every machine.
STEPS_FOR_ANY_GATE = 1_000_000
_STEPS_PER_NODE = 10
MAY_BE_MISSING = "so sites may be missing"

# The file and the bytes that a mutation replaces.
_Span = tuple[str, int, int]


class TooManySteps(Exception):
    """The search has taken more steps than the size of its files allows."""


class SiteCollector:
    """`content` holds the bytes of each file that has been parsed. It adds to them, and reads none again."""

    def __init__(self, root: Path, entry: str, language: LanguageName, content: dict[str, bytes]) -> None:
        self.entry = entry
        self.resolver = LANGUAGES[language].resolver(SourceFiles(root), entry)
        # From when this is set, whatever is found is a rule: it stands behind or beside the gate's statuses.
        self.finds_rules = False
        # An exit of the gate has a site, so it does not fail by errors alone.
        self.has_exits = False
        self._root = root
        self._language = language
        self._content = content
        self._steps_left = STEPS_FOR_ANY_GATE
        self._sites: dict[_Span, Site] = {}
        # Two expressions may share a site: a last command under `set -e` is an exit twice over.
        self._spans: dict[Expression, _Span] = {}
        # By file, in order.
        self._starts: dict[str, list[int]] = defaultdict(list)
        self._raised: dict[str, None] = {}
        self._carrying_control: set[Expression] = set()
        self._sources = {entry}
        self._notes: dict[str, None] = {}

    def parse(self, path: str, parser: Callable[[bytes], Node] | None = None) -> ParsedFile | None:
        """The file's syntax tree. A note says why if there is none, or if it has an error."""
        problem = why_unreadable(self._root, path)
        if not self.is_own_file(path):
            problem = f"{path}: could not be read: it is missing, behind a link or outside the root"
        if problem:
            self.note(problem)
            return None
        if path not in self._content:
            self._content[path] = source_bytes(self._root, path)
        grammar, source = LANGUAGES[self._language].grammar_for(path), self._content[path]
        file = ParsedFile(path, source, parser(source) if parser else parse_as(grammar, source))
        if has_too_many_indents(grammar, source) or _is_deeper_than(file.tree, _DEEPEST_SYNTAX):
            self.note(f"{path}: nested too deeply to follow, {MAY_BE_MISSING}")
            return None
        self._steps_left += file.tree.descendant_count * _STEPS_PER_NODE
        if file.tree.has_error:
            self.note(f"could not follow the syntax here, {MAY_BE_MISSING}", file, _first_error(file.tree))
        return file

    def is_own_file(self, path: str) -> bool:
        """Whether the file may be mutated: it is in no installed package, and no link leads to it."""
        is_direct = (self._root / path).resolve() == self._root.resolve() / path
        return is_direct and "node_modules" not in path.split("/")

    def is_near(self, path: str) -> bool:
        """Whether the file is the gate's own: a status flows through it, or it is in the script's folder."""
        folder = os.path.dirname(self.entry)
        return path in self._sources or (path.startswith(f"{folder}/") if folder else "/" not in path)

    def count_steps(self, steps: int = 1) -> None:
        """Counts values and writes that were looked at, and ends the search at the limit."""
        self._steps_left -= steps
        if self._steps_left < 0:
            raise TooManySteps

    def add_site(self, at: Expression, kind: Kind, mutation: Splice, probe: Splice, shown_at: Node) -> None:
        """The first site for an expression stands. A mutation that changes nothing makes no site."""
        file = at.place.file
        if file.source[mutation.start : mutation.end] == mutation.text:
            return
        span = self._spans.setdefault(at, (file.path, mutation.start, mutation.end))
        if span not in self._sites:
            line, column = file.line_of(shown_at), file.column_of(shown_at)
            if self.finds_rules:
                kind = "rule"
            site = Site(
                file.path, line, column, kind, self._language, mutation, probe, clues=guarding_code(at)
            )
            self._sites[span] = site
            insort(self._starts[file.path], mutation.start)
            self.add_source(file)

    def has_site(self, at: Expression) -> bool:
        return at in self._spans

    def has_sites(self) -> bool:
        return bool(self._sites)

    def has_site_within(self, file: ParsedFile, outer: Node) -> bool:
        starts, (first, last) = self._starts[file.path], outer.byte_range
        return any(start <= last for start in starts[bisect_left(starts, first) :][:1])

    def expressions(self) -> list[Expression]:
        """Those that have a site."""
        return list(self._spans)

    def blocks_with_sites(self) -> set[CodeBlock]:
        """Those that hold one, however deeply."""
        return {block for at in self._spans for block in at.block.enclosing()}

    def add_raised(self, error: str) -> None:
        self._raised[error] = None

    def mark_as_carrying_control(self, at: Expression) -> None:
        self._carrying_control.add(at)

    def add_source(self, file: ParsedFile) -> None:
        self._sources.add(file.path)

    def note(self, message: str, file: ParsedFile | None = None, node: Node | None = None) -> None:
        if file and node:
            message = f"{file.path}:{file.line_of(node)}: {message}"
        elif file:
            message = f"{file.path}: {message}"
        self._notes[message] = None

    def result(self) -> ScriptSites:
        if not self._sites and not self._notes:
            self.note(f"{self.entry}: no failing status was seen to reach an exit")
        carrying = {self._spans.get(at) for at in self._carrying_control}
        sites = [replace(site, carries_control=span in carrying) for span, site in self._sites.items()]
        sites.sort(key=lambda site: (site.path != self.entry, site.path, site.line, site.column))
        sources = [self.entry, *sorted(self._sources - {self.entry})]
        return ScriptSites(sites, sources, list(self._notes), list(self._raised))


def _is_deeper_than(tree: Node, depth: int) -> bool:
    level = [tree]
    for remaining in range(depth, 0, -1):
        large_enough = [node for node in level if node.descendant_count > remaining]
        level = [part for node in large_enough for part in node.named_children]
    return bool(level)


def _first_error(tree: Node) -> Node:
    for part in tree.children:
        if part.has_error and not tree.is_error:
            return _first_error(part)
    return tree
