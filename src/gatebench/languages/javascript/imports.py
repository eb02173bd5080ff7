"""Which file a JavaScript or TypeScript import means."""

import os
import re
from collections.abc import Iterator
from functools import lru_cache

from gatebench.languages.imports import ImportResolver, ImportTarget, Resolution, paths_below_root
from gatebench.languages.javascript import JAVASCRIPT

_SUFFIXES = (*JAVASCRIPT.suffixes, ".json")
_STATEMENT = re.compile(r"""\b(?:from|import)\s*(["'][^"'\n]+["'])""")
# The first argument may hold brackets two deep. A `{` after the call makes it a method's definition.
_CALL = re.compile(
    r"(?<![\w$])(?:require|import)\s*\(((?:[^(),]|\((?:[^()]|\([^()]*\))*\)){1,500})(?:,|\)(?!\s*\{))"
)
_STRING = re.compile(r"""(["'`])((?:(?!\1|\$\{).)*)\1""")
_PATH_CALL = re.compile(r"""(?:\w+\.|require\(["'][\w:]+["']\)\.)?(?:join|resolve)\(([^()]*)\)""")
_OWN_FOLDER = ("__dirname", "import.meta.dirname", "import.meta.dir")
_PACKAGE_NAME = re.compile(r"(@[\w.-]+/)?\w[\w.-]*")
_ALIAS_SETTINGS = ("tsconfig.json", "jsconfig.json")
_MOST_STEPS = 4


class JavaScriptResolver(ImportResolver):
    """An import is written as an expression, quotes included: `"./a.js"` or `join(__dirname, "a.js")`."""

    def resolve(self, importer: str, written: str) -> Resolution:
        specifier = _value_of(written, self.files.text_of(importer), _MOST_STEPS)
        if not specifier:
            return Resolution(ImportTarget.COMPUTED)
        if specifier.startswith("."):
            return self._relative(os.path.join(os.path.dirname(importer), specifier))
        if specifier.startswith("/"):
            return Resolution(ImportTarget.OUTSIDE)
        return self._package(specifier)

    def imports_in(self, importer: str, text: str) -> Iterator[tuple[int, Resolution]]:
        for found in (*_STATEMENT.finditer(text), *_CALL.finditer(text)):
            yield found.start(), self.resolve(importer, found[1])

    def _relative(self, path: str) -> Resolution:
        if "node_modules" in path.split("/"):
            return Resolution(ImportTarget.OUTSIDE, candidates=paths_below_root([path]))
        stem, suffix = os.path.splitext(path)
        # TypeScript imports `./a.js` to mean `./a.ts`.
        candidates = [path, stem + suffix.replace("js", "ts"), stem + suffix.replace("js", "tsx")]
        candidates += [path + added for added in _SUFFIXES]
        candidates += [f"{path}/index{added}" for added in _SUFFIXES]
        return self.first_file(candidates)

    def _package(self, specifier: str) -> Resolution:
        package = _PACKAGE_NAME.match(specifier)
        if not package or self._is_alias(specifier):
            return Resolution(ImportTarget.COMPUTED)
        # A workspace's own packages are links in node_modules.
        link = self.files.root / "node_modules" / package[0]
        if os.path.islink(link):
            folder = os.path.relpath(os.path.realpath(link), self.files.root)
            if not folder.startswith((".", "node_modules/")):
                return Resolution(ImportTarget.FOLDER, folder, candidates=(folder,))
        return Resolution(ImportTarget.OUTSIDE)

    def _is_alias(self, specifier: str) -> bool:
        """Whether the compiler's `paths` setting has a key such as `"@app/*"` for it."""
        first, slash, _ = specifier.partition("/")
        key = re.compile(rf'"{re.escape(first)}/\*"\s*:')
        return bool(slash) and any(key.search(self.files.text_of(name)) for name in _ALIAS_SETTINGS)


@lru_cache(maxsize=256)
def _value_of(expression: str, text: str, steps_left: int) -> str | None:
    """The string that an expression in `text` stands for. A path comes out relative to the file's folder."""
    expression = expression.strip()
    if literal := _STRING.fullmatch(expression):
        return literal[2]
    if expression in _OWN_FOLDER:
        return "."
    if steps_left == 0:
        return None
    if call := _PATH_CALL.fullmatch(expression):
        arguments = call[1].strip().removesuffix(",").split(",")
        pieces = [_value_of(argument, text, steps_left - 1) for argument in arguments]
        known = [piece for piece in pieces if piece is not None]
        if known == pieces and known[0].startswith("."):
            return "/".join(known)
    elif re.fullmatch(r"[\w$]+", expression):
        declaration = rf"\b(?:const|let|var) +{re.escape(expression)} *=\s*((?:[^;\n(]|\([^()]*\))+)"
        values = set(re.findall(declaration, text))
        if len(values) == 1:
            return _value_of(values.pop(), text, steps_left - 1)
    return None
