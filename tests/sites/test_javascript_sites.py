"""Each script marks the lines that are sites with their kinds, and fails when it is run."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.sites.shapes import (
    assert_each_check_has_its_own_mutant,
    assert_mutants_report_success,
    described,
    marked,
    sites_of,
)

BAD = "const bad = process.argv.slice(1);\n"
SHAPES = {
    "exit": "console.log('found');\nprocess.exit(1); //: status",
    "exit code": "process.exitCode = 1; //: status",
    "counted exit code": "process.exitCode = 0;\nprocess.exitCode++; //: flag",
    "destructured exit": "const { exit: stop } = require('node:process');\nstop(2); //: status",
    "helper": "function die() {\n  process.exit(1); //: status\n}\ndie();",
    "helper with a code": "const die = (code) => process.exit(code); //: wiring\ndie(2); //: status",
    "helper with a default": "function die(why, code = 1) { //: status\n  process.exit(code); //: wiring\n}\n"
    "die('a');",
    "ternary": "process.exit(bad.length ? 1 : bad.more ? 2 : 0); //: status status",
    "constant": "const BAD = 4, OK = 0;\nprocess.exit(bad.length ? BAD : OK); //: status",
    "table": "const EXIT = Object.freeze({ OK: 0, BAD: 1 });\nprocess.exit(EXIT.BAD); //: status",
    "length": "process.exit(bad.length); //: status",
    "conversion": "process.exitCode = Number(bad.length > 0); //: status",
    "return": """
function run() {
  console.log("looked");
  if (!bad.length) return 0;
  return 1; //: status
}
process.exit(run()); //: wiring""",
    "values of a table": """
const checks = { a: () => 0, b: () => 1 }; //: status
let rc = 0;
for (const check of Object.values(checks)) rc |= check(); //: flag
process.exit(rc); //: wiring""",
    "entries of a table": """
const checks = { a: () => 0, b: () => 1 }; //: status
let rc = 0;
for (const [name, check] of Object.entries(checks)) rc |= check(name); //: flag
process.exit(rc); //: wiring""",
    "count and status": """
const stats = { errors: 0 };
stats.errors += 1; //: flag
const { errors } = stats;
process.exit(errors && 1); //: status""",
    "returned length": "const run = () => bad.length; //: status\nprocess.exitCode = run(); //: wiring",
    "returned object": """
function run() {
  return { code: 1, seen: 7 }; //: status
}
const { code, seen } = run();
console.log(seen);
process.exit(code); //: wiring""",
    "returned pair": "const run = () => [3, 7]; //: status\nconst [code] = run();\n"
    "process.exit(code); //: wiring",
    "returned verdict": """
function run() {
  if (bad.length) return { ok: false }; //: status
  return { ok: true };
}
process.exit(run().ok ? 0 : 1); //: status""",
    "method": "class Gate {\n  run() {\n    return 1; //: status\n  }\n}\n"
    "process.exit(new Gate().run()); //: wiring",
    "awaited": """
async function run() {
  await new Promise((done) => setTimeout(done));
  console.log("looked");
  return 1; //: status
}
(async () => process.exit(await run()))(); //: wiring""",
    "then": "const run = async () => 1; //: status\nrun().then((code) => process.exit(code)); //: wiring",
    "then exit": "const run = async () => 1; //: status\nrun().then(process.exit); //: wiring",
    "catch": "Promise.reject().catch(() => {\n  process.exitCode = 1; //: status\n});",
    "child's status": """
const child = require("child_process").spawnSync("sh", ["-c", "echo a; exit 4"], { stdio: "inherit" });
process.exit(child.status ?? 1); //: status""",
    "child's event": """
require("child_process").spawn("false").on("close", (code) => process.exit(code)); //: wiring""",
    "returned child's status": """
function run() {
  return require("child_process").spawnSync("false").status; //: status
}
process.exit(run()); //: wiring""",
    "status variable": "let rc = 0;\nif (bad.length) rc = 1; //: flag\nprocess.exit(rc); //: wiring",
    "accumulator": """
function one(item) {
  console.log("looked");
  return 1; //: status
}
let rc = 0;
for (const item of bad) rc |= one(item); //: flag
process.exit(rc); //: wiring""",
    "flag": "let hasErrors = false\nif (bad.length) {\n  hasErrors = true //: flag\n}\n"
    "if (hasErrors) process.exit(1) //: status",
    "lowered flag": "let ok = true;\nbad.forEach(() => (ok = false)); //: flag\n"
    "process.exit(ok ? 0 : 1); //: status",
    "flag from a check": """
const look = () => (console.log("looked"), bad.length > 0);
let failed = false;
failed = look() || failed; //: flag
if (failed) process.exit(1); //: status""",
    "flag and a check": """
const fine = () => (console.log("looked"), !bad.length);
let ok = true;
ok &&= fine(); //: flag
if (!ok) process.exit(1); //: status""",
    "counter": "let n = 0\nn++ //: flag\nif (n > 0) process.exit(1) //: status",
    "counter by addition": "let n = 0;\nn += bad.length; //: flag\nif (n !== 0) process.exit(1); //: status",
    "counter in an object": "const seen = { errors: 0, files: 0 };\nseen.files++;\nseen.errors++; //: flag\n"
    "if (seen.errors) process.exit(1); //: status",
    "counter in a class": """
class Report {
  constructor() {
    this.errors = 0;
  }
  fail() {
    this.errors += 1; //: flag
  }
}
const report = new Report();
report.fail();
if (report.errors > 0) process.exit(1); //: status""",
    "returned flag": """
function look() {
  let valid = true;
  if (bad.length) valid = false; //: flag
  return valid;
}
if (!look()) process.exit(1); //: status""",
    "flag around a setting": "let failed = false;\nif (bad.length) failed = true; //: flag\n"
    "if (failed) {\n  if (!process.argv.includes('--warn')) process.exit(1); //: status\n}",
    "check that complains": """
function look() {
  if (!bad.length) return true;
  console.log("found");
  return false; //: status
}
if (!look()) process.exit(1); //: status""",
    "silent check": """
function checkNames() {
  let found = false;
  if (bad.length) found = true; //: flag
  if (found) return false; //: status
  return true;
}
if (!checkNames()) process.exit(1); //: status""",
    "complaint with details": """
function look() {
  if (bad.length) {
    console.log("found");
    bad.forEach((one) => one);
    return false; //: status
  }
  return true;
}
if (!look()) process.exit(1); //: status""",
    "early success": "let n = 0;\nn++; //: flag\nif (n === 0) process.exit(0);\nprocess.exit(1); //: status",
    "main guard": "function main() {\n  return 1; //: status\n}\n"
    "if (require.main === module) process.exit(main()); //: wiring\nmodule.exports = { main };",
    "table of commands": """
function look() {
  return 1; //: status
}
const commands = { look };
process.exit(commands[bad[1] ?? "look"]()); //: wiring""",
    "list of checks": """
const checks = [() => 0, () => 1]; //: status
let rc = 0;
for (const check of checks) rc ||= check(); //: flag
process.exit(rc); //: wiring""",
    "minified": "function f(){return-1}process.exit(f()) //: status wiring",
}


@pytest.mark.parametrize("source", SHAPES.values(), ids=SHAPES)
def test_a_site_that_is_reached_turns_the_gate_green(tmp_path, source):
    assert_mutants_report_success(tmp_path, {"gate.js": BAD + source}, "node")


NOT_SITES = {
    "text": "// process.exit(1)\nconsole.log('process.exit(1)', `process.exit(1)`, /process.exit(1)/);",
    "success": "process.exitCode = 0;\nprocess.exit(0);\nprocess.exit();",
    "comparator": "bad.sort((a, b) => (a < b ? -1 : 1));",
    "data": "function depth() {\n  return 1;\n}\nconsole.log(depth());",
    "sentinel": "const find = () => -1;\nif (find() === -1) process.exit(1); //: status",
    "predicate": "function isOld() {\n  return true;\n}\nif (isOld()) process.exit(1); //: status",
    "talkative predicate": "function checkedOut() {\n  console.log('looking');\n  bad.sort();\n"
    "  return false;\n}\nif (!checkedOut()) process.exit(1); //: status",
    "function never called": "function unused() {\n  process.exit(1);\n}",
    "option object": "const read = () => ({ strict: true });\nif (read().strict) process.exit(1); //: status",
    "another exit": "const shell = { exit() {} };\nshell.exit(1);",
    "counter of files": "let n = 0;\nn++;\nif (n === 0) process.exit(3); //: status",
    "option": "let strict = false;\nif (bad[0] === '--strict') strict = true;\n"
    "if (strict) process.exit(1); //: status",
    "switch around a section": """
let present = false;
if (bad.length) present = true;
if (present) {
  if (look()) process.exit(1); //: status
}""",
    "retry count": "let n = 0;\nwhile (!ping()) {\n  n++;\n  if (n > 5) process.exit(1); //: status\n}",
    "shadowed name": "let rc = 0;\n(() => {\n  let rc = 0;\n  rc = 1;\n})();\nprocess.exit(rc);",
}
PROVE = "function prove() {\n  if (bad.length) process.exit(8);\n  return 1;\n}\n"
CONTROLS = {
    "branch": "if (bad.includes('--self-test')) process.exit(prove());\nprocess.exit(1); //: status",
    "declared word": "if (bad[1] === 'drill') prove();\nelse process.exit(1); //: status",
    "named condition": "const own = bad.indexOf('--selftest') >= 0;\nif (own) prove();\n"
    "else process.exit(1); //: status",
    "parsed option": "const { values } = parseArgs({});\nif (values['self-check']) prove();\n"
    "else process.exit(1); //: status",
    "case": "switch (bad[1]) {\n  case '--self-test':\n    prove();\n    break;\n  default:\n"
    "    process.exit(1); //: status\n}",
    "switch": "let own = false;\nfor (const a of bad) if (a === '--self-test') own = true;\n"
    "if (own) prove();\nelse process.exit(1); //: status",
    "after the gate's branch": "if (!bad.includes('--self-test')) process.exit(1); //: status\nprove();",
    "returns through main": """
function main() {
  if (bad.includes("--self-test")) return prove();
  return 1; //: status
}
process.exit(main()); //: wiring+control""",
    "ternary": "const run = () => 1; //: status\n"
    "process.exit(bad.includes('--self-test') ? prove() : run()); //: wiring",
    "shared helper": """
function die() {
  process.exit(1); //: status+control
}
if (bad.includes("--self-test")) die();
else die(); //: rule""",
    "shared flag": """
let failed = false;
if (bad.includes("--self-test")) {
  if (prove()) failed = true;
} else if (look()) failed = true; //: flag
if (failed) process.exit(1); //: status+control""",
    "shared list": """
const problems = bad.includes("--self-test") ? prove() : look();
process.exit(problems.length ? 1 : 0); //: status+control""",
    "named as tests": "function runSelfTest() {\n  process.exit(1);\n}\nif (process.env.OWN) runSelfTest();\n"
    "test('a', () => process.exit(1));\nprocess.exit(1); //: status",
    "gate about self-tests": "function checkSelfTests() {\n  process.exit(1); //: status\n}\n"
    "checkSelfTests();",
}


@pytest.mark.parametrize("source", NOT_SITES.values(), ids=NOT_SITES)
def test_what_is_no_site(tmp_path, source):
    files = {"gate.js": BAD + source}
    assert described(sites_of(tmp_path, files)) == marked(files)


@pytest.mark.parametrize("source", CONTROLS.values(), ids=CONTROLS)
def test_the_controls_own_code_holds_no_site(tmp_path, source):
    files = {"gate.js": BAD + PROVE + source}
    assert described(sites_of(tmp_path, files, "drill")) == marked(files)


RUN_GATE = "function runGate(check) {\n  process.exit(check()); //: wiring\n}\n"
IMPORTS = {
    "require": {
        "gate.js": "const { runGate } = require('./lib');\nrunGate(() => 1); //: status",
        "lib/index.js": RUN_GATE + "module.exports = { runGate };\n"
        "if (require.main === module) process.exit(2);",
    },
    "path in a constant": {
        "gate.cjs": "const LIB = require('path').join(__dirname, 'lib', 'a.cjs');\n"
        "require(LIB).runGate(() => 1); //: status",
        "lib/a.cjs": RUN_GATE + "exports.runGate = runGate;",
    },
    "re-export": {
        "gate.mjs": "import { start } from './index.mjs';\nstart(() => 1); //: status",
        "index.mjs": "export { default as start } from './lib.mjs';",
        "lib.mjs": f"export default {RUN_GATE}",
    },
    "dynamic import": {
        "gate.mjs": "import process from 'node:process';\nconst lib = await import('./lib.mjs');\n"
        "process.exit(await lib.look()); //: wiring",
        "lib.mjs": "export const look = async () => 1; //: status",
    },
}


@pytest.mark.parametrize("files", IMPORTS.values(), ids=IMPORTS)
def test_follows_imports(tmp_path, files):
    found = assert_mutants_report_success(tmp_path, files, "node")
    assert set(found.sources) >= {name for name, source in files.items() if "//:" in source}


def test_typescript(tmp_path):
    files = {
        "gate.ts": """
import { Exit } from "./codes.js";
async function main(bad: string[]): Promise<Exit> {
  let failed: boolean = false;
  if (bad.length) failed = true; //: flag
  return failed ? Exit.Bad : Exit.Ok; //: status
}
main([]).then((code: number) => process.exit(code as number)); //: wiring""",
        "codes.ts": "export enum Exit { Ok, Bad }",
    }
    found = sites_of(tmp_path, files)
    assert (described(found), found.sources, found.notes) == (marked(files), list(files), [])


@pytest.mark.parametrize(
    ("source", "note"),
    [
        ("if (bad) throw new TypeError('found');\nprocess.exit(1);", "add it to `raises`"),
        ("require('./gone').look();", "no such file"),
        (
            "function testLinks() {\n  process.exit(1);\n}\nif (process.env.OWN) testLinks();",
            "`testLinks`, which is named",
        ),
        ("require(name).look();", "computed"),
        ("function main() {\n  return 1;\n}\nmain();", "what main() returns is dropped"),
        ("", "no failing status"),
        (b"\0\xff\xfe (", "could not follow"),
        ("process.exit(" + "a ? 1 : " * 3000 + "0);", "too deeply"),
    ],
    ids=range(8),
)
def test_says_what_it_could_not_follow(tmp_path, source, note):
    assert note in "\n".join(sites_of(tmp_path, {"gate.js": source}).notes)


def test_positions_count_characters_whatever_the_line_ends(tmp_path):
    found = sites_of(tmp_path, {"gate.js": "\ufeff'é'; process.exit(1)\r\nprocess.exit(2)\r\n"})
    assert [(site.line, site.column) for site in found.sites] == [(1, 19), (2, 14)]


FORMS = ["({}) || ({})", "({}) ?? ({})", "({}) | ({})", "x ? {} : {}", "Math.max({}, {})", "[{}, {}][0]"]
EXPRESSIONS = st.recursive(
    st.sampled_from(["1", "-1", "0", "true", "'é'", "rc", "f()", "await f()", "bad.length", "rc++"]),
    lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner),
    max_leaves=4,
)
USES = ["return {}", "return({})", "rc = {}", "rc |= {}", "process.exit({})", "process.exitCode = {}"]
STATEMENTS = st.builds(str.format, st.sampled_from(USES), EXPRESSIONS)


def test_every_mutant_parses_and_differs_in_one_line(tmp_path):
    edited = []

    @settings(derandomize=True, deadline=None, database=None, max_examples=60)
    @given(st.lists(STATEMENTS, min_size=1, max_size=3))
    def collect(statements):
        body = "".join(f"  if (x) {statement}\n" for statement in statements)
        text = f"const f = () => 1\nasync function main() {{\n  let rc = 0\n{body}  return rc\n}}\n"
        source = f"{text}process.exit(await main())\n".encode()
        for site in sites_of(tmp_path, {"gate.mjs": source}).sites:
            for splice in (site.mutation, site.probe):
                edited.append(splice.applied_to(source))
                pairs = enumerate(zip(source.split(b"\n"), edited[-1].split(b"\n"), strict=True), 1)
                assert [number for number, (old, new) in pairs if old != new] == [site.line]

    collect()
    assert edited
    (tmp_path / "all.mjs").write_bytes(b"".join(b"{\n%s}\n" % source for source in edited))
    assert subprocess.run(["node", "--check", tmp_path / "all.mjs"], capture_output=True).stderr == b""


@pytest.mark.parametrize(
    "step",
    [
        "rc = Math.max(rc, look({}))",
        "rc = Math.min(255, rc + look({}))",
        "rc = rc || look({})",
        "rc = look({}) || rc",
        "rc = rc | look({})",
        "rc = look({}) ? 1 : rc",
        "rc = look({}) ? rc + 1 : rc",
        "rc = rc !== 0 ? rc : look({})",
        "rc = Math.max(rc, ...[{}].map(look))",
        "process.exitCode = process.exitCode || look({})",
    ],
)
def test_a_mutant_of_one_check_keeps_what_an_earlier_one_found(tmp_path, step):
    exits = "" if "exitCode" in step else "process.exit(rc);"
    start = "const look = (bad) => process.argv.slice(2).concat(bad).filter(Boolean).length;\nlet rc = 0;"
    assert_each_check_has_its_own_mutant(tmp_path, "gate.js", start, f"{step};", exits, "node")


def test_a_typescript_mutant_leaves_no_name_unused(tmp_path):
    source = "const MISSING = 2;\nif (gone) process.exit(MISSING);\n"
    source += "const stop = (code: number) => process.exit(code);\nstop(1);\n"
    edits = [site.mutation.text for site in sites_of(tmp_path, {"gate.ts": source}).sites]
    assert edits == [b"(void MISSING, 0)", b"(void code, 0)", b"0"]
