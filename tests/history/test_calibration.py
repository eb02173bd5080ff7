import pytest

from gatebench.history.calibration import calibrate
from gatebench.running.result import Reading
from tests.history.records import declare, record, result


def measured(value, *conditions):
    return [result("speed", readings=(Reading("home", value, 75, condition=one),)) for one in conditions]


def test_it_proposes_a_minimum_below_p10_once_twenty_readings_have_cleared_in_runs(repo):
    repo.config('[gates.speed]\nrun = "echo READING name=home value=80 floor=75 condition=890"')
    record(repo, measured(80, *range(700, 890, 10), None) + measured(70, 500, 575, 934))
    record(repo, measured(80, *[5000] * 30), "workbench")
    code, document = repo.json("calibrate", "speed")
    assert (code, document["cleared"]["count"], document["proposed"]) == (3, 19, None)

    repo.run("run")
    code, document = repo.json("calibrate", "speed")
    assert document["cleared"] == {"count": 20, "min": 700, "p10": 710, "median": 795, "max": 890}
    assert document["missed"] == {"count": 3, "min": 500, "p10": 500, "median": 575, "max": 934}
    assert (code, document["proposed"], document["without_condition"]) == (0, 674, 1)
    text = " ".join(repo.run("calibrate", "speed").stdout.split())
    assert "cleared 20 700 710 795 890 missed 3 500 500 575 934" in text
    assert "min_condition = 674" in text
    assert "2 of 3 missed readings would count as starved" in text


def test_with_no_readings_or_no_such_gate_it_proposes_nothing(repo):
    declare(repo, "speed")
    done = repo.run("calibrate", "speed")
    assert (done.returncode, "too few" in done.stdout) == (3, True)
    assert repo.run("calibrate", "sped").returncode == 2


@pytest.mark.parametrize(("condition", "proposed"), [(600, 570), (0.5, 0.475), (0, -0.05), (-20, -21)])
def test_the_proposal_is_below_a_steady_condition_on_any_scale(condition, proposed):
    assert calibrate([Reading("x", 1, floor=0, condition=condition)] * 20).proposed == proposed
