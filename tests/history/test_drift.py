import time
from datetime import datetime

from tests.history.records import DAY, declare, record, result


def past(gate, verdicts):
    return [result(gate, verdict, ago=1000 - step) for step, verdict in enumerate(verdicts.split())]


def test_losing_sight_is_a_measurement_gap_with_its_exit_code_and_tail(repo):
    repo.config('[gates.links]\nlabel = "Links resolve"\nrun = "sh check.sh"')
    record(repo, past("links", "REGRESSION"))
    repo.write("check.sh", "echo fine")
    repo.commit()
    repo.run("run")
    repo.write("check.sh", r"printf '\033[31mHTTP 429 from the feed\033[0m\n'; exit 3")
    repo.run("run")

    code, document = repo.json("drift")
    change = document["changes"][0]
    assert (code, change["from"], change["to"], change["exit_code"]) == (0, "PASS", "UNMEASURABLE", 3)
    assert change["output"] == "HTTP 429 from the feed\n"
    entry = repo.run("drift").stdout.split("\n\n")[0]
    for words in ("Links resolve (links)", "measurement gap", "could not look", "access and limits"):
        assert words in entry
    assert "exit 3" in entry
    assert "│ HTTP 429 from the feed" in entry
    assert "fix" not in entry.lower()
    assert "broke" not in entry

    newest = repo.json("history", "links")[1]["results"][0]
    assert abs(datetime.fromisoformat(newest.pop("time")).timestamp() - time.time()) < DAY
    assert newest.items() >= {"gate": "links", "verdict": "UNMEASURABLE", "exit_code": 3}.items()
    assert (newest["origin"], newest["commit"]) == ("run", repo.git("rev-parse", "HEAD").strip())
    assert newest["output"] == "HTTP 429 from the feed\n"
    assert "│ HTTP 429 from the feed" in repo.run("history", "--output").stdout


def test_the_note_follows_the_whole_story(repo):
    notes = {
        "PASS REGRESSION": "A new failure",
        "REGRESSION PASS REGRESSION": "A fix broke again",
        "REGRESSION PASS UNMEASURABLE REGRESSION": "A fix broke again",
        "REGRESSION BLOCKED STALE_BLOCK REGRESSION": "A fix broke again",
        "UNMEASURABLE PASS REGRESSION": "A new failure",
        "CRASHED PASS REGRESSION": "A new failure",
        "BLOCKED PASS REGRESSION": "A new failure",
        "REGRESSION UNMEASURABLE REGRESSION": "Still failing",
        "REGRESSION PASS REGRESSION INCONCLUSIVE REGRESSION": "Still failing",
        "REGRESSION BLOCKED REGRESSION": "Still failing, and no longer excused",
        "REGRESSION PASS CRASHED": "The gate itself",
        "REGRESSION CRASHED PASS": "Fixed",
        "PASS UNMEASURABLE PASS": "The gate has an answer",
        "STALE_BLOCK PASS": "The stale block was lifted",
    }
    declare(repo, *notes)
    record(repo, [one for story in notes for one in past(story, story)])
    changes = sorted(repo.json("drift")[1]["changes"], key=lambda change: change["time"])
    last = {change["gate"]: change["note"] for change in changes}
    assert {story: note[: len(notes[story])] for story, note in last.items()} == notes


def test_the_loudest_come_first_and_limits_go_by_age(repo):
    declare(repo, "a", "b")
    days = {"PASS": 9, "REGRESSION": 8, "BLOCKED": 7, "UNMEASURABLE": 0.5}
    record(repo, [result("a", verdict, ago * DAY) for verdict, ago in days.items()])
    record(repo, past("b", "CRASHED PASS PASS") + past("removed", "PASS REGRESSION"))

    def shown(*arguments):
        document = repo.json("drift", *arguments)[1]
        return [change["to"] for change in document["changes"]], document["compared"], document["omitted"]

    assert shown() == (["REGRESSION", "UNMEASURABLE", "BLOCKED", "PASS"], 5, 0)
    assert shown("--limit", 2) == (["UNMEASURABLE", "PASS"], 5, 2)
    assert shown("a", "--days", 1) == (["UNMEASURABLE"], 1, 0)


def test_nothing_to_compare_is_not_no_change(repo):
    declare(repo, "a")
    record(repo, past("a", "PASS"))
    record(repo, past("a", "REGRESSION PASS REGRESSION"), "workbench")
    assert "nothing to compare" in repo.run("drift").stdout
    record(repo, [result("a")])
    assert repo.run("drift").stdout == "drift: no change of verdict in 1 comparison\n"


def test_history_selects_and_says_what_it_left_out(repo):
    declare(repo, "catalog")
    assert "no result is stored" in repo.run("history").stdout
    record(repo, past("catalog", "CRASHED REGRESSION PASS") + past("removed", "PASS"))
    record(repo, [result("catalog", "BLOCKED")], "workbench")
    document = repo.json("history", "catalog", "--origin", "run", "--limit", 2)[1]
    assert ([one["verdict"] for one in document["results"]], document["more"]) == (
        ["PASS", "REGRESSION"],
        True,
    )
    assert "removed" in repo.run("history", "removed").stdout
    done = repo.run("history", "catalg\udcff")
    assert done.returncode == 2
    assert "'catalog'" in done.stderr
