"""Reads a Makefile's text. `make -n` would run its `$(shell …)`."""

import os
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator

from gatebench.discovery.ci.model import ROOT
from gatebench.discovery.searched_files import SearchedFiles, joined
from gatebench.discovery.tasks.model import Task

_NAMES = ("GNUmakefile", "makefile", "Makefile")
_ASSIGNMENT = re.compile(r"(?:override +)?(export +)?([\w.]+)\s*([:?+!]{0,2})=\s*(.*)")
_RULE = re.compile(r"([^\t#:=][^#:=]*)::?(?!=)([^#;]*)(?:;(.*))?")
_INNERMOST = re.compile(r"\$\(([^$()]*)\)|\$\{([^${}]*)\}")
# While text is expanded, these stand for `$$`, for the brackets of `$(shell …)`, and for what is not known.
_DOLLAR, _OPEN, _CLOSE, _NOT_KNOWN = "\1", "\2", "\3", "\4"
_MOST_ROUNDS = 20
_LONGEST = 20_000


def tasks_called(files: SearchedFiles, arguments: list[str], folder: str) -> list[Task]:
    names, given, targets = list(_NAMES), {}, []
    while arguments:
        word = arguments.pop(0)
        if attached := re.fullmatch(r"(-[Cf])(.+)|(--directory|--file|--makefile)=(.*)", word):
            arguments[:0] = [attached[1] or attached[3], attached[2] or attached[4]]
        elif word in ("-C", "--directory") and arguments:
            folder = joined(folder, arguments.pop(0))
        elif word in ("-f", "--file", "--makefile") and arguments:
            names = [arguments.pop(0)]
        elif re.match(r"\w+=", word):
            given[word.partition("=")[0]] = word.partition("=")[2]
        elif not re.fullmatch(r"-.*|\d+|\$\(nproc\)", word):
            targets.append(word)
    path = files.first_of(folder, *names)
    if path is None:
        return []
    makefile = _read(files, path, folder, tuple(given.items()))
    tasks = [makefile.task(target) for target in targets or makefile.targets[:1]]
    return [] if None in tasks else list(filter(None, tasks))


def task_commands(files: SearchedFiles) -> Iterator[tuple[str, str, str]]:
    for path in files.matching(rf"(^|/)({'|'.join(_NAMES)})$"):
        for target in _read(files, path, os.path.dirname(path), ()).targets:
            yield path, target, f"make {shlex.quote(target)}"


def _read(files: SearchedFiles, path: str, folder: str, given: tuple[tuple[str, str], ...]) -> _Makefile:
    return files.once(("makefile", path, folder, given), lambda: _Makefile(files, path, folder, dict(given)))


class _Makefile:
    """`given` are the variables of the command line."""

    def __init__(self, files: SearchedFiles, path: str, folder: str, given: dict[str, str]) -> None:
        self._files, self._path, self._folder, self._given = files, path, folder, given
        self._here = ROOT.replace("$", _DOLLAR).replace("{", "").replace("}", "") + f"/{folder}".rstrip("/")
        self._again = shlex.join(["make", *(f"{name}={value}" for name, value in given.items())])
        if os.path.basename(path) not in _NAMES:
            self._again += f" -f {shlex.quote(os.path.relpath(path, folder or '.'))}"
        self._variables = {"CURDIR": self._here, "PWD": self._here, "MAKE": self._again, "RM": "rm -f"}
        self._variables["MAKEFILE_LIST"] = os.path.basename(path)
        self._exported: set[str] = set(given)
        self._prerequisites: dict[str, list[str]] = defaultdict(list)
        self._recipes: dict[str, list[str]] = defaultdict(list)
        # The variables and targets that a conditional has a say in.
        self._conditional: set[str] = set()
        self._is_one_shell = False
        self._include(path, set())

    @property
    def targets(self) -> list[str]:
        return [name for name in self._prerequisites if re.fullmatch(r"\w[\w/.-]*", name)]

    def _include(self, path: str, seen: set[str]) -> None:
        seen.add(path)
        text = re.sub(
            r"(?ms)^(?:export )?define\s+(\w+).*?^endef", rf"\1 = {_NOT_KNOWN}", self._files.text(path)
        )
        targets: list[str] = []
        depth = 0
        for line in re.sub(r"[ \t]*\\\n\s*", " ", text).split("\n"):
            words = line.partition("#")[0].split() or [""]
            if line.startswith("\t") and targets:
                self._add_to_recipes(targets, line, is_conditional=depth > 0)
            elif re.match(r"ifn?(eq|def)\b|endif$", words[0]):
                depth += -1 if words[0] == "endif" else 1
            elif re.fullmatch("-?s?include", words[0]):
                for name in self._paths(" ".join(words[1:])):
                    if (included := joined(self._folder, name)) not in seen:
                        self._include(included, seen)
            elif found := _ASSIGNMENT.fullmatch(line.partition("#")[0].strip()):
                self._assign(found, is_conditional=depth > 0)
                targets = []
            elif words[0] == "export":
                self._exported.update(words[1:])
            elif found := _RULE.match(line):
                targets = self._add_rule(found)

    def _add_to_recipes(self, targets: list[str], line: str, *, is_conditional: bool) -> None:
        for target in targets:
            self._recipes[target].append(line)
        if is_conditional:
            self._conditional.update(targets)

    def _assign(self, assignment: re.Match[str], *, is_conditional: bool) -> None:
        is_exported, name, operator, value = assignment.groups()
        if is_exported:
            self._exported.add(name)
        if operator == "!":
            value = _NOT_KNOWN
        elif is_conditional:
            value += _NOT_KNOWN
        if operator == "+":
            value = f"{self._variables.get(name, '')} {value}".strip()
        if operator != "?" or name not in self._variables:
            self._variables[name] = self._expanded(value) if ":" in operator else value

    def _add_rule(self, rule: re.Match[str]) -> list[str]:
        targets = self._paths(rule[1])
        self._is_one_shell = self._is_one_shell or ".ONESHELL" in targets
        for target in targets:
            if "=" in rule[2]:  # a variable for this target alone
                self._conditional.add(target)
            else:
                self._prerequisites[target] += self._paths(rule[2].replace("|", " "))
            if rule[3]:
                self._recipes[target].append(rule[3])
        return targets

    def _paths(self, text: str) -> list[str]:
        return [word.removeprefix(f"{self._here}/") for word in self._expanded(text).split()]

    def _expanded(self, text: str) -> str:
        for _ in range(_MOST_ROUNDS):
            before = text = text.replace("$$", _DOLLAR)
            text = _INNERMOST.sub(lambda found: self._value_of(found[1] or found[2] or ""), text)
            if text == before or len(text) > _LONGEST:
                break
        return re.sub(r"\$[({]", _NOT_KNOWN, text[:_LONGEST])

    def _value_of(self, reference: str) -> str:
        """Of a variable, or of a call of one of the usual functions. A variable that is not set is empty."""
        function, _, argument = reference.strip().partition(" ")
        words = argument.split()
        if re.fullmatch(r"[\w.]+", reference):
            return self._given.get(reference, self._variables.get(reference, ""))
        if function in ("abspath", "realpath") and len(words) == 1:
            return words[0] if words[0].startswith(("/", _DOLLAR)) else f"{self._here}/{words[0]}"
        if function in ("firstword", "lastword", "strip") and len(words) == 1:
            return words[0]
        if function == "addprefix":
            return " ".join(argument.partition(",")[0] + word for word in argument.partition(",")[2].split())
        if function == "dir" or (function == "shell" and words[:1] == ["dirname"]):
            return os.path.dirname(words[-1]) + "/" * (function == "dir") if words else ""
        if function == "shell":
            return self._here if words == ["pwd"] else f"{_DOLLAR}{_OPEN}{argument}{_CLOSE}"
        return argument if function == "wildcard" else _NOT_KNOWN

    def task(self, target: str) -> Task | None:
        if target not in self._prerequisites:
            return None
        lines = []
        for line in self._recipes[target]:
            expanded = self._expanded(line.replace("$@", target).replace("$(@)", target))
            flags = re.match(r"[\s@+-]*", expanded)
            assert flags is not None
            if (command := expanded[flags.end() :]) and not command.startswith("#"):
                lines.append(f"{command} || true" if "-" in flags[0] else command)
        env = {name: self._expanded(f"$({name})") for name in sorted(self._exported)}
        is_known = not re.search(rf"{_NOT_KNOWN}|\$", "".join(lines)) and target not in self._conditional
        earlier = [
            name
            for name in self._prerequisites[target]
            if name in self._prerequisites and _NOT_KNOWN not in name
        ]
        scripts = [f"{self._again} {shlex.quote(name)}" for name in earlier]
        scripts += ["\n".join(lines)] if self._is_one_shell else lines
        env = {
            name: _for_the_shell(value) for name, value in env.items() if value and _NOT_KNOWN not in value
        }
        return Task(target, list(map(_for_the_shell, scripts)), self._folder, env, is_known)


def _for_the_shell(text: str) -> str:
    return text.translate(str.maketrans({_DOLLAR: "$", _OPEN: "(", _CLOSE: ")", _NOT_KNOWN: ""}))
