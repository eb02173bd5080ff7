import json

import pytest

from gatebench.errors import UserError
from gatebench.evals.eval_file import read_eval_file
from gatebench.limits import EVAL_BYTES


def cases(*passes, hard=(), prefix="case"):
    """A hundred cases, of which the first `passes[run]` pass in each run."""
    return [
        {"id": f"{prefix}-{n}", "hard": n in hard, "runs": [n < passed for passed in passes]}
        for n in range(100)
    ]


def write(repo, baseline, current):
    repo.write("baseline.json", json.dumps({"cases": baseline}))
    repo.write("current.json", json.dumps(current))


DECISIONS = {
    "clean": (cases(90, 91, 92), cases(92, 91, 90), 0, "no change, with a band of 0.040"),
    "regressed": (cases(90, 91, 92), cases(70, 71), 1, "a drop of 0.205, beyond the band of 0.040"),
    "noisy": (cases(85, 90, 95), cases(75, 80, 85), 0, "a drop of 0.100, within the band of 0.200"),
    "hard in the baseline": (cases(90, hard=[95]), cases(99, 95), 1, "1 hard case failed (case-95)"),
    "hard in the current": (cases(90), cases(99, 95, hard=[95]), 1, "1 hard case failed (case-95)"),
    "steady, small real drop": (cases(90, 90, 90), cases(87, 87, 87), 1, "0.030, beyond the band of 0.020"),
    "other case ids": (cases(90), cases(90, prefix="other"), 2, "only current.json has 'other-99'"),
    # In floats, 0.9 - 0.88 > 0.02.
    "exactly the band": (cases(90, 90), cases(88, 88), 0, "a drop of 0.020, within the band of 0.020"),
    "a hair past it": (cases(90), cases(87, *[88] * 99), 1, "0.0201, beyond the band of 0.0200"),
}


@pytest.mark.parametrize("name", DECISIONS)
def test_the_decision_is_one_line_with_its_numbers(repo, name):
    baseline, current, code, words = DECISIONS[name]
    write(repo, baseline, current[::-1])
    done = repo.run("eval", "baseline.json", "current.json")
    [line] = (done.stdout + done.stderr).splitlines()
    assert done.returncode == code
    assert line.startswith(["eval: PASS", "eval: REGRESSION", "gatebench: the case ids differ"][code])
    assert words in line


def test_a_file_compared_with_itself_is_warned_of(repo):
    write(repo, cases(90), cases(0))
    done = repo.run("eval", "baseline.json", "./baseline.json")
    assert (done.returncode, "compared with itself" in done.stderr) == (0, True)


def test_a_band_that_no_drop_could_pass_is_warned_of(repo):
    write(repo, cases(30, 50), cases(0))
    done = repo.run("eval", "baseline.json", "current.json", "--format", "json")
    assert (done.returncode, "no drop from 0.400 could fail" in done.stderr) == (0, True)
    numbers = {"version": 1, "decision": "PASS", "baseline": 0.4, "current": 0, "band": 0.4, "drop": 0.4}
    assert json.loads(done.stdout).items() >= (numbers | {"band_too_wide": True}).items()


def test_in_a_suite_files_that_cannot_be_compared_are_unmeasurable(repo):
    write(repo, cases(90), cases(90)[1:])
    repo.config('[gates.evals]\nrun = "gatebench eval baseline.json current.json"\nunmeasurable = [2]')
    assert repo.verdicts() == {"evals": "UNMEASURABLE"}


BROKEN = {
    " \n": "empty",
    '{"cases": []}': "empty",
    '{"results": []}': 'expected {"cases"',
    '[\n{"id": "a", "runs": [True]}]': ":2:22: not JSON: Expecting value at 'True]}]'",
    "```json\n[]\n```": ":1:1: not JSON: Expecting value at '```json'",
    '[{"id": "a", "runs": [true': "at the end of the line",
    "[" * 100_000: "nested too deeply",
    "[3]": 'case number 1 must be an object with an "id"',
    '[{"id": true, "runs": [true]}]': 'an "id"',
    '[{"id": "a", "runs": []}]': "case 'a': \"runs\" must be a list",
    '[{"id": "a", "runs": [true, "false"]}]': "case 'a': run 2 must be true or false, not \"false\"",
    '[{"id": "a", "runs": [null]}]': "run 1 must be true or false, not null",
    '[{"id": "a", "hard": "no", "runs": [true]}]': '"hard" must be true or false',
    '[{"id": "a", "Hard": true, "runs": [true]}]': 'write "hard", not "Hard"',
    '[{"id": "a", "hard": true, "hard": false, "runs": [true]}]': '"hard" is given twice',
    '[{"id": "a", "runs": [true]}, {"id": "a ", "runs": [true]}]': "duplicate id",
    '[{"id": "a", "runs": [true]}, {"id": "b", "runs": [true, true]}]': "'a' has 1 and 'b' has 2",
}


@pytest.mark.parametrize("text", BROKEN, ids=BROKEN.values())
def test_a_broken_file_is_refused_with_its_name_and_the_cause(repo, text):
    with pytest.raises(UserError, match=r"^runs\.json") as error:
        read_eval_file(repo.write("runs.json", text.encode()), "runs.json")
    assert BROKEN[text] in str(error.value)


def test_a_missing_or_huge_file_is_exit_2(repo):
    with repo.write("huge.json", "").open("wb") as file:
        file.truncate(EVAL_BYTES + 1)
    for name, cause in (("huge.json", "larger than the limit"), ("absent.json", "No such file")):
        done = repo.run("eval", name, name)
        assert (done.returncode, f"{name}: {cause}" in done.stderr) == (2, True)


def test_a_file_saved_on_windows_reads_as_a_clean_one(repo):
    text = (
        '\ufeff[\r\n{"id": " cafe\u0301 ", "runs": [true], "prompt": "?"},\r\n\r\n{"id": 7, "runs": [false]}]'
    )
    found = read_eval_file(repo.write("runs.json", text.encode()), "runs.json")
    assert found.cases == {"caf\u00e9": (False, [True]), "7": (False, [False])}
