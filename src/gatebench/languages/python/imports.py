"""Which file a Python import means."""

import os
import re
import sys
from collections.abc import Iterator
from functools import lru_cache

from msgspec.structs import replace

from gatebench.languages.imports import ImportResolver, ImportTarget, Resolution, paths_below_root
from gatebench.languages.python.expressions import ExpressionReader
from gatebench.languages.source_files import SourceFiles

# The root, and the folder from which a project with a src layout is installed.
_USUAL_FOLDERS = ("", "src")
# Python has loaded these before a script starts, so no file can stand in for them.
_PRELOADED = ("sys", "os")
_STATEMENT = re.compile(
    r"(?m)(?:^[ \t]*|(?<=[;:] ))(?P<statement>"
    r"from +(?P<package>[\w.]+) +import +(?P<members>\((?:#.*|[^()#])*|(?:[\w, *]|\\\r?\n)+)"
    r"|import +(?P<modules>[\w., ]+))"
)
_IMPORT_CALL = re.compile(r"(import_module|__import__|run_module|spec_from_file_location|run_path)(?=\()")
# Which argument is the path, for the functions that take one. The others take a module's name first.
_PATH_ARGUMENT = {"spec_from_file_location": 1, "run_path": 0}
_PATH_CHANGE = re.compile(r"path\.(?:insert|append)(?=\()")


class PythonResolver(ImportResolver):
    """An import is written as a dotted name, with the leading dots of a relative one: `..lib.rules`."""

    def __init__(self, files: SourceFiles, entry: str) -> None:
        super().__init__(files, entry)
        self._script_folder = os.path.dirname(entry)
        self._search_path = [self._script_folder, *_USUAL_FOLDERS, folder_above_package(files, entry)]
        self._imported: set[str] = set()
        self._add_to_search_path(entry)

    def resolve(self, importer: str, written: str) -> Resolution:
        self._add_to_search_path(importer)
        resolution = self._find(importer, written)
        if resolution.target is ImportTarget.FILE:
            self._add_to_search_path(resolution.path)
        return resolution

    def imports_in(self, importer: str, text: str) -> Iterator[tuple[int, Resolution]]:
        for found in _STATEMENT.finditer(text):
            offset = found.start("statement")
            if found["package"]:
                yield offset, self._from_import(importer, found["package"], found["members"])
            else:
                for module in re.findall(r"(?:^|,)\s*([\w.]+)", found["modules"]):
                    yield offset, self.resolve(importer, module)
        for found in _IMPORT_CALL.finditer(text):
            if not text.endswith("def ", 0, found.start()):
                arguments = ExpressionReader(importer, text).arguments_at(found.end())
                yield found.start(), self._import_call(importer, found[1], arguments)

    def _from_import(self, importer: str, package: str, members: str) -> Resolution:
        """`from a import b` loads `a`, and also `a.b` if that is a module."""
        # A name in capitals is a constant or a class, not worth asking the disk about.
        names = re.findall(r"(?:^|[,(])\s*([a-z_]\w*)", re.sub(r"#.*|\\", "", members))
        prefix = package.removesuffix(".")
        return self._with_submodules(importer, package, [f"{prefix}.{name}" for name in names])

    def _with_submodules(self, importer: str, package: str, submodules: list[str]) -> Resolution:
        """The resolution of `package`, with the places of submodules that it need not have."""
        resolution = self.resolve(importer, package)
        candidates, endings = resolution.candidates, resolution.endings
        for name in submodules:
            submodule = self.resolve(importer, name)
            candidates += submodule.candidates
            endings += submodule.endings
        return replace(resolution, candidates=candidates, endings=endings)

    def _import_call(self, importer: str, function: str, arguments: list[str | None]) -> Resolution:
        """The resolution of a call such as `import_module(…)`, from the arguments that are known."""
        position = _PATH_ARGUMENT.get(function, 0)
        named = arguments[position] if position < len(arguments) else None
        if not named:
            return Resolution(ImportTarget.COMPUTED)
        if function in _PATH_ARGUMENT:
            return self.first_file([named], endings=(named,))
        return self._with_submodules(importer, named, [f"{named}.__main__"])

    def _find(self, importer: str, written: str) -> Resolution:
        """Looks for the module as Python would, on the search path as it is known so far."""
        module = written.lstrip(".")
        if levels_up := len(written) - len(module):
            package_folder = importer + "/.." * levels_up
            candidates = _candidates((package_folder,), module)
            return replace(self._find_in([package_folder], module), candidates=candidates)

        folders = tuple(dict.fromkeys(self._search_path))
        candidates = _candidates(folders, module)
        top = module.partition(".")[0]
        if module in _PRELOADED:
            return Resolution(ImportTarget.OUTSIDE, candidates=candidates)
        endings: tuple[str, ...] = ()
        if top in sys.stdlib_module_names:
            found = self._find_in([self._script_folder], module)
        else:
            found = self._find_in(list(folders), module)
            endings = _files_loaded_by(module)
        if found.is_unresolved and not self._is_own_package(top, folders):
            return Resolution(ImportTarget.OUTSIDE, "", candidates, endings)
        return Resolution(found.target, found.path, candidates, endings)

    def _find_in(self, folders: list[str], module: str) -> Resolution:
        """The module's file in the first folder that has it. Failing that, a namespace package."""
        stems = [os.path.normpath(os.path.join(folder, module.replace(".", "/"))) for folder in folders]
        files = []
        for stem in stems:
            files.append(f"{stem}/__init__.py")
            if module:  # `from . import a` names a folder
                files.append(f"{stem}.py")
        found = self.first_file(files)
        if found.target is ImportTarget.MISSING:
            for stem in stems:
                if not stem.startswith(("/", "..")) and os.path.isdir(f"{self.files.root}/{stem}"):
                    return Resolution(ImportTarget.FOLDER, stem)
        return found

    def _is_own_package(self, name: str, folders: tuple[str, ...]) -> bool:
        """Whether the repository has a package of this name, so that no installed one is meant."""
        if name in sys.stdlib_module_names:
            return False
        markers = paths_below_root(os.path.join(folder, name, "__init__.py") for folder in folders)
        return any(map(self.files.has, markers))

    def _add_to_search_path(self, path: str) -> None:
        """Takes over what the file adds to `sys.path`."""
        if path not in self._imported:
            self._imported.add(path)
            self._search_path[:0] = _added_folders(path, self.files.text_of(path))


def folder_above_package(files: SourceFiles, path: str) -> str:
    """The folder from which the file can be imported by its full name."""
    folder = os.path.dirname(path)
    while folder.strip("/") and files.has(f"{folder}/__init__.py"):
        folder = os.path.dirname(folder)
    return folder


def _files_loaded_by(module: str) -> tuple[str, ...]:
    """The module's own file, and the `__init__.py` of each package on the way to it."""
    if not module:
        return ("__init__.py",)
    parts = module.split(".")
    packages = ["/".join(parts[:end]) for end in range(1, len(parts) + 1)]
    return (f"{packages[-1]}.py", *(f"{package}/__init__.py" for package in packages))


@lru_cache(maxsize=4096)
def _candidates(folders: tuple[str, ...], module: str) -> tuple[str, ...]:
    """Each file that importing `module` could load, from any of these folders."""
    names = _files_loaded_by(module)
    return paths_below_root(os.path.join(folder, name) for folder in folders for name in names)


@lru_cache(maxsize=256)
def _added_folders(path: str, text: str) -> tuple[str, ...]:
    """The folders that a file puts on `sys.path`, where they can be worked out."""
    folders = []
    for found in _PATH_CHANGE.finditer(text):
        arguments = ExpressionReader(path, text).arguments_at(found.end())
        if arguments and arguments[-1] is not None:
            folders.append(arguments[-1])
    return tuple(folders)
