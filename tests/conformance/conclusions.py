"""Asks the commands and the workbench about a suite, and puts both answers in the same terms."""

import json
import re
from dataclasses import dataclass

from tests.conformance.screen import open_workbench


@dataclass(frozen=True)
class Conclusions:
    """What a user learns about a suite of one gate. The defaults are those of a flawless one."""

    verdict: str = "PASS"
    # Whether the summary of `run`, or the header, gives no cause to look further.
    all_clean: bool = True
    controls: tuple[str, ...] = ("holds",)
    mutants: tuple[str, ...] = ("KILLED",)
    # The colour of the score: the worse of what `prove` and `mutate` exit with.
    standing: str = "green"
    # Of each message, the words before its first comma or semicolon.
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    violations: tuple[str, ...] = ()
    # Whether the result of mutating calls a survivor marker unused.
    marker_outlived: bool = False
    markers: tuple[str, ...] = ()
    blocks: tuple[str, ...] = ()


def openings(messages):
    return tuple(re.split("[,;]", message)[0] for message in messages)


# What the commands say

MARKER_WORDS = {True: "UNUSED", False: "needed", None: "cannot tell"}


def ask_the_commands(repo):
    warned = repo.run("run", "--format", "json")
    run_exit, run = warned.returncode, json.loads(warned.stdout)
    prove_exit, prove = repo.json("prove")
    mutate_exit, mutate = repo.json("mutate")
    exemptions_exit, exemptions = repo.json("exemptions", "--unused")
    assert exemptions["violations"] == run["violations"]

    (result,), (proof,), (mutated,) = run["gates"], prove["gates"], mutate["gates"]
    warnings = re.findall("(?m)^warning: (.*)", warned.stderr)
    mutants = mutated["mutants"]
    unsaid = [why for why in mutated["unusable"] if not any(why in one["reason"] for one in mutants)]
    return (run_exit, prove_exit, mutate_exit, exemptions_exit), Conclusions(
        verdict=result["verdict"],
        all_clean="clean" in run["summary"] and not warnings and prove_exit != 1,
        controls=tuple(map(control_word, proof["controls"])),
        mutants=tuple(mutant["outcome"] for mutant in mutants),
        standing=standing_colour({prove_exit, mutate_exit}, mutants),
        notes=openings([*mutated["notes"], *unsaid]),
        warnings=openings(warnings),
        violations=tuple(violation["kind"] for violation in run["violations"]),
        marker_outlived=any(mutant["marker_unused"] for mutant in mutants),
        markers=tuple(MARKER_WORDS[marker["unused"]] for marker in exemptions["markers"]),
        blocks=tuple(block_word(block, result["verdict"]) for block in exemptions["blocks"]),
    )


def control_word(control):
    if control["hollow"]:
        return "hollow"
    return "holds" if control["ok"] else "FAILS"


def standing_colour(exits, mutants):
    if 1 in exits:
        return "red"
    if 3 in exits:
        return "amber"
    return "green" if all(mutant["outcome"] == "KILLED" for mutant in mutants) else "grey"


def block_word(block, verdict):
    if block["orphan"]:
        return "orphan"
    if block["expired"]:
        return "expired"
    return {"BLOCKED": "holding", "STALE_BLOCK": "stale"}[verdict]


# What the workbench shows

GUTTER_OUTCOMES = {"✓": "KILLED", "●": "SURVIVED", "?": "UNMEASURABLE", "○": "untried"}


async def read_the_stored_score(repo):
    """The score that a workbench shows for what the commands have found, before any key."""
    async with open_workbench(repo) as screen:
        return score_in_the_pane(screen)


async def ask_the_workbench(repo):
    async with open_workbench(repo) as screen:
        await screen.press("p")
        controls = [line.lstrip("▶ ").split()[1] for line in screen.lines("ControlsTab Rows")]
        await screen.press("M")
        gutter = re.findall(r"(?m)^(\S) +\d+ ", "\n".join(screen.lines("SourceTab .listing")))
        answer = "\n".join(screen.lines("SourceTab .answer"))
        score, standing = score_in_the_pane(screen)
        verdict = re.search(r"[A-Z_]{4,}", screen.lines("Board")[0])[0]
        header = [colour for line in screen.coloured_words("#header") for _, colour in line]
        listed = await try_each_marker(screen)
    return score, Conclusions(
        verdict=verdict,
        all_clean="green" in header and not {"red", "amber"} & set(header),
        controls=tuple(controls),
        mutants=tuple(GUTTER_OUTCOMES[mark] for mark in gutter),
        standing=standing,
        notes=openings(re.findall("(?m)^note: (.*)", answer)),
        warnings=openings(words[-1] for words in listed if words[0] == "warning"),
        violations=tuple(words[1] for words in listed if words[0] == "violation"),
        marker_outlived="unused marker" in answer,
        markers=tuple(words[0] for words in listed if words[0] in MARKER_WORDS.values()),
        blocks=tuple(words[0] for words in listed if words[1] == "block"),
    )


def score_in_the_pane(screen):
    """Its words and colour. It ends the last line inside the pane's frame."""
    *_, score, _frame = screen.coloured_words("Board")[4]
    return score


async def try_each_marker(screen):
    """Presses `u` on each marker of the inspector. Returns the columns of every row, without its glyph."""
    await screen.press("i")
    for line in screen.lines("Inspector Rows"):
        if "· marker" in line:
            await screen.press("u")
        await screen.press("down")
    return [re.split(" {2,}", line.lstrip("▶ ")[2:]) for line in screen.lines("Inspector Rows")]
