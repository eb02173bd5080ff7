"""Which file an import means, and what it means for a gate when there is no telling."""

import pytest

from gatebench.commands.code_index import CodeIndex
from gatebench.languages.all_languages import imports_in
from gatebench.languages.imports import ImportTarget
from gatebench.languages.source_files import SourceFiles

MODULES = (
    "lib/rules.py",
    "lib/rules.sh",
    "lib/rules.ts",
    "tools/near.py",
    "tools/near.sh",
    "tools/near/index.js",
    "src/app/__init__.py",
    "src/app/core.py",
    "other/rules.py",
    "other/rules.sh",
)
PY, SH, JS = "tools/check.py", "tools/check.sh", "tools/check.js"


@pytest.fixture
def modules(repo):
    for path in MODULES:
        repo.write(path, "")
    repo.write("tsconfig.json", '{"compilerOptions": {"paths": {"@app/*": ["src/*"]}}}')
    return repo


def last_import(repo, path, text):
    repo.write(path, text + "\n")
    return max(imports_in(SourceFiles(repo.root), path, text), key=lambda found: found[0])[1]


@pytest.mark.parametrize(
    ("path", "text", "file"),
    [
        (PY, "import near", "tools/near.py"),
        (PY, "from .near import look", "tools/near.py"),
        (PY, "from ..lib.rules import look", "lib/rules.py"),
        (PY, "import app.core", "src/app/core.py"),
        (PY, "sys.path.insert(0, str(Path(__file__).parents[1] / 'lib'))\nimport rules", "lib/rules.py"),
        (
            PY,
            "type Newer = int\nUP: str = os.path.dirname(\n  os.path.dirname(__file__))\n"
            "sys.path.append(os.path.join(UP, 'lib'))\nimport rules",
            "lib/rules.py",
        ),
        (PY, "NAME = 'near'\nimportlib.import_module(NAME)", "tools/near.py"),
        (PY, "spec_from_file_location('m', Path(__file__).with_name('near.py'))", "tools/near.py"),
        (SH, ". lib/rules.sh", "lib/rules.sh"),
        (SH, 'source "$(dirname "${BASH_SOURCE[0]}")/near.sh" || exit 2', "tools/near.sh"),
        (SH, 'ROOT=$(cd "$(dirname "$0")/.." && pwd)\nLIB="$ROOT/lib"\n. "$LIB"/rules.sh', "lib/rules.sh"),
        (SH, 'LIB=${LIB:-lib/rules.sh}\nif . "$LIB"; then :; fi', "lib/rules.sh"),
        (SH, '. "${0%/*}/../lib/rules.sh"', "lib/rules.sh"),
        (JS, "import { look } from '../lib/rules.js';", "lib/rules.ts"),
        (JS, "await import(`./near`);", "tools/near/index.js"),
        (
            JS,
            "const UP = path.join(__dirname, '..');\nrequire(path.join(UP, 'lib', 'rules'));",
            "lib/rules.ts",
        ),
    ],
)
def test_an_import_leads_to_its_file(modules, path, text, file):
    resolution = last_import(modules, path, text)
    assert (resolution.target, resolution.path) == (ImportTarget.FILE, file)


@pytest.mark.parametrize(
    ("path", "text", "target"),
    [
        (PY, "import json", ImportTarget.OUTSIDE),
        (PY, "from yaml.loader import SafeLoader", ImportTarget.OUTSIDE),
        (PY, "from lib import rules", ImportTarget.FOLDER),
        (PY, "from .gone import look", ImportTarget.MISSING),
        (PY, "import app.gone", ImportTarget.MISSING),
        (PY, "importlib.import_module(f'rules.{name}')", ImportTarget.COMPUTED),
        (PY, "A = B / A\nB = A / B\nrunpy.run_path(A)", ImportTarget.COMPUTED),
        (SH, ". /etc/os-release", ImportTarget.OUTSIDE),
        (SH, '. "$HOME/.cargo/env"', ImportTarget.OUTSIDE),
        (SH, ". lib/gone.sh", ImportTarget.MISSING),
        (SH, 'for rule in lib/*.sh; do . "$rule"; done', ImportTarget.COMPUTED),
        (SH, 'LIB=lib/rules.sh\n[ -n "$1" ] && LIB=other/rules.sh\n. "$LIB"', ImportTarget.COMPUTED),
        (JS, "import fs from 'node:fs';", ImportTarget.OUTSIDE),
        (JS, "require('@scope/package/part');", ImportTarget.OUTSIDE),
        (JS, "require('./gone');", ImportTarget.MISSING),
        (JS, "require('./rules/' + name);", ImportTarget.COMPUTED),
        (JS, "await import(`./rules/${name}.js`);", ImportTarget.COMPUTED),
        (JS, "import core from '@/core';", ImportTarget.COMPUTED),
        (JS, "import core from '@app/core';", ImportTarget.COMPUTED),
    ],
)
def test_an_import_that_leads_to_no_file_says_why(modules, path, text, target):
    assert last_import(modules, path, text).target is target


@pytest.mark.parametrize(
    ("path", "text", "place"),
    [
        (PY, "# A comment.\nimport importlib\nimportlib.import_module(name)", f"{PY}:3"),
        (PY, 'EXAMPLE = """\nfrom .gone import look\n"""', None),
        (PY, "from .gone import look", f"{PY}:1"),
        (PY, "import app.generated", None),
        (SH, "cat <<EOF\nsource gone.sh\nEOF", None),
        (SH, '. "$SOMEWHERE/rules.sh"', None),
        (JS, "/* require(name) */", None),
    ],
)
def test_only_an_import_in_code_that_no_file_fits_is_unresolved(modules, path, text, place):
    modules.write(path, text + "\n")
    assert CodeIndex(modules.root).unresolved_import([path]) == place


@pytest.mark.parametrize("members", ["(\n    a,  # noqa (why)\n    rules,\n)", "a, \\\n    rules"])
def test_a_module_after_a_comment_or_a_line_break_is_loaded(modules, members):
    modules.write("check.py", f"from lib import {members}\n".encode())
    assert "lib/rules.py" in CodeIndex(modules.root).reachable_from(["check.py"])
