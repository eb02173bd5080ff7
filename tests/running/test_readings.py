import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatebench.running.output import Output
from gatebench.running.readings import parse_readings
from gatebench.running.result import Reading

STARVED = "READING name=home value=71 floor=75 condition=575"
HEALTHY = "READING name=home value=77 floor=78 condition=934"
CLEAR = "READING name=home value=80 floor=75 condition=500"
MENTIONS = f"""READING: file=config.json
[INFO] READING name=config.json
loading... READING name=config.json
{{"out": "start\\n{HEALTHY}\\n"}}
test_parse[{HEALTHY}] PASSED
notes.txt:{HEALTHY}
test_verdict[a]INCONCLUSIVE ok"""
MINIMUM = "min_condition = 600"

# For each gate: what each attempt prints, its exit code, its settings, its verdict, and the attempts made.
GATES = {
    "healthy-miss": ([HEALTHY], 0, MINIMUM, "REGRESSION", 1),
    "starved-and-structural": ([STARVED] * 3, 1, MINIMUM, "REGRESSION", 1),
    "cleared-while-starved": ([CLEAR] * 3, 0, MINIMUM, "PASS", 1),
    "at-the-floor": (["READING name=a value=75 floor=75"], 0, "", "PASS", 1),
    "at-the-minimum": (["READING name=a value=1 floor=2 condition=600"], 0, MINIMUM, "REGRESSION", 1),
    "at-the-ceiling": (["READING name=a value=2.5 ceiling=2.5"], 0, "", "PASS", 1),
    "over-the-ceiling": (["READING name=a value=2.6 ceiling=2.5"], 0, "", "REGRESSION", 1),
    "no-condition": (["READING name=a value=1 floor=2"], 0, MINIMUM, "REGRESSION", 1),
    "no-minimum": ([STARVED], 0, "", "REGRESSION", 1),
    "no-reading": (["all good"], 0, MINIMUM, "UNMEASURABLE", 1),
    "clears-later": ([HEALTHY, CLEAR, HEALTHY], 0, MINIMUM, "PASS", 2),
    "always-starved": ([STARVED] * 3, 0, MINIMUM, "INCONCLUSIVE", 3),
    "healthy-once": ([STARVED, HEALTHY, STARVED], 0, MINIMUM, "REGRESSION", 3),
    "miss-then-silence": ([HEALTHY, "all good"], 0, MINIMUM, "REGRESSION", 2),
    "same-name-twice": ([f"{CLEAR}\n{HEALTHY}"], 0, MINIMUM, "REGRESSION", 1),
    "each-clears-once": (
        [f"{CLEAR}\nREADING name=b value=1 floor=2", f"{HEALTHY}\nREADING name=b value=2 floor=2", "unused"],
        *(0, MINIMUM, "PASS", 2),
    ),
    "indented": ([f"\ufeff  {HEALTHY}\r"], 0, "", "REGRESSION", 1),
    "behind-a-progress-bar": ([f"\rmeasuring 100%{HEALTHY}"], 0, "", "REGRESSION", 1),
    "behind-a-count": ([f"page 3/3{HEALTHY}"], 0, "", "REGRESSION", 1),
    "behind-dots": ([f"measuring... {HEALTHY}"], 0, "", "REGRESSION", 1),
    "doubt-behind-a-bar": (["\r[####]INCONCLUSIVE: busy"], 0, "", "INCONCLUSIVE", 1),
    "with-a-colon": (["READING: name=a value=1 floor=2"], 0, "", "REGRESSION", 1),
    "quoted": (
        [f"+ echo {HEALTHY}\nprint('{HEALTHY}')\nVerdict.INCONCLUSIVE\nREADING: a.toml"],
        0,
        "",
        "PASS",
        1,
    ),
    "mentioned": ([MENTIONS], 0, "", "PASS", 1),
    "prose": (["READINGS follow\n  READING the report"], 0, "", "PASS", 1),
    "not-finite": (["READING name=a value=nan floor=2", CLEAR], 0, "", "CRASHED", 1),
    "too-long": ([f"READING name=a value=1 floor=0 {' ' * 9000}0"], 0, "", "CRASHED", 1),
}


def read(text):
    output = Output()
    output.feed(text.encode(), final=True)
    return parse_readings(output.reading_lines, 1)


def test_readings_and_attempts_decide_the_verdict(repo):
    repo.write("say.sh", 'printf x >> "$1.tries"; n=$(wc -c < "$1.tries"); cat "$1.$((n))"; exit "$2"')
    tables = []
    for gate, (attempts, code, setting, _, _) in GATES.items():
        for number, text in enumerate(attempts, 1):
            repo.write(f"{gate}.{number}", f"{text}\n".encode())
        tables.append(
            f'[gates.{gate}]\nrun = "sh say.sh {gate} {code}"\nattempts = {len(attempts)}\n{setting}'
        )
    repo.config("\n".join(tables))
    found = {gate: (verdict, len(repo.read(f"{gate}.tries"))) for gate, verdict in repo.verdicts().items()}
    assert found == {gate: story[3:] for gate, story in GATES.items()}
    stored = repo.json("history", "clears-later")[1]["results"][0]["readings"]
    assert [(one["attempt"], one["value"], one["condition"]) for one in stored] == [
        (1, 77, 934),
        (2, 80, 500),
    ]


def test_a_starved_miss_exits_0_and_says_so(repo):
    repo.config(f"[gates.speed]\nrun = {json.dumps(f'echo {STARVED}')}\n{MINIMUM}")
    done = repo.run("run")
    assert done.returncode == 0
    assert "INCONCLUSIVE" in done.stdout
    assert "home 71 against floor 75, condition 575, below the minimum of 600" in done.stdout
    assert "clean" not in done.stdout


def test_a_gate_that_has_printed_a_reading_runs_alone(repo):
    repo.write("speed.sh", f"echo start >> log; sleep 0.2; echo end >> log; echo {CLEAR}")
    repo.config('[gates.speed]\nrun = "sh speed.sh"\n[gates.other]\nrun = "sleep 0.05; echo other >> log"')
    repo.run("run", "speed")
    repo.write("log", "")
    repo.run("run", "--jobs", 2)
    assert "start\nend\n" in repo.read("log")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ("", "it needs name, value"),
        ("name=a value=1", "one of floor and ceiling"),
        ("name=a value=1 floor=0 ceiling=2", "one of floor and ceiling"),
        ("name=a value=1 value=2 floor=0", "value is given twice"),
        ("name=a value=1 flor=0", "'flor=0' is none of"),
        ('name="" value=1 floor=0', "with a value"),
        *(
            (f"name=a floor=0 value={bad}", "not a finite")
            for bad in ("inf", "1e999", "1,5", "1_0", "7ms", "٣")
        ),
    ],
)
def test_a_malformed_line_says_what_is_wrong(fields, cause):
    with pytest.raises(ValueError, match=cause):
        read(f"READING {fields}\n")


numbers = st.floats(allow_nan=False, allow_infinity=False)
seeded = settings(derandomize=True, database=None, deadline=None)


@seeded
@given(
    name=st.from_regex(r"[a-zé/][a-z0-9é/\\'=#.-]{0,8}( [a-z]{1,3})?", fullmatch=True),
    bound=st.sampled_from(["floor", "ceiling"]),
    values=st.lists(numbers, min_size=2, max_size=3),
    space=st.sampled_from([" ", "\t", "   "]),
    frame=st.sampled_from(["{}", "{}\n", "a\r\n{} \r\n", "\ufeff{}\n", "  {}\n", "\x1b[1m{}\x1b[0m\n"]),
    random=st.randoms(use_true_random=False),
)
def test_a_reading_comes_back_however_it_is_laid_out(name, bound, values, space, frame, random):
    fields = dict(zip(("value", bound, "condition"), values, strict=False))
    words = [f'name="{name}"' if " " in name else f"name={name}", *(f"{k}={v!r}" for k, v in fields.items())]
    random.shuffle(words)
    assert read(frame.format(space.join(["READING", *words]))) == [Reading(name, **fields)]


@seeded
@given(
    at=st.integers(8, len(STARVED)), removed=st.integers(0, 4), added=st.text("=\"' \\e9.-nif\0é", max_size=5)
)
def test_a_garbled_line_is_refused_or_whole_and_never_dropped(at, removed, added):
    try:
        readings = read(STARVED[:at] + added + STARVED[at + removed :])
    except ValueError:
        return
    [reading] = readings
    assert reading.name
    assert all(math.isfinite(number) for number in (reading.value, reading.floor, reading.condition or 0))
