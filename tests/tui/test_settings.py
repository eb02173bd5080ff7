"""Themes and keys."""

import tomllib

import pytest

from tests.support import PROJECT, Repo
from tests.terminal import ENTER

THEMES = {file.stem: tomllib.loads(file.read_text()) for file in (PROJECT / "themes").glob("*.toml")}
DARK = (PROJECT / "themes/dark.toml").read_text()


@pytest.fixture
def config(tmp_path):
    return Repo(tmp_path / "config")


@pytest.fixture(autouse=True)
def suite(repo):
    repo.config('[gates.fine]\nrun = "true"\n')


def green_of(theme):
    return THEMES[theme]["verdicts"]["PASS"][1:].lower()


def see_green(screen, colour):
    screen.see_style("1 PASS", fg=colour)


def luminance(colour):
    channels = [int(colour[at : at + 2], 16) / 255 for at in (1, 3, 5)]
    linear = [value / 12.92 if value <= 0.04045 else ((value + 0.055) / 1.055) ** 2.4 for value in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("name", ["dark", "light", "projector", "colour-blind"])
def test_all_text_of_a_shipped_theme_has_the_contrast_that_wcag_asks(name):
    colours = dict(THEMES[name]["interface"])
    grounds = [colours.pop(ground) for ground in ("background", "surface", "selection")]
    for ink in (*colours.values(), *THEMES[name]["verdicts"].values(), *THEMES[name]["outcomes"].values()):
        for ground in grounds:
            darker, lighter = sorted([luminance(ink), luminance(ground)])
            assert (lighter + 0.05) / (darker + 0.05) >= 4.5, (ink, ground)


def test_a_gates_named_colours_take_the_themes_readable_hues(repo, workbench):
    repo.write("gate.sh", r"printf '\033[33mamber \033[92mlime\n'")
    repo.config('[gates.bright]\nrun = "sh gate.sh"\n')
    screen = workbench(repo, "--theme", "projector")
    screen.see("1 PASS")
    screen.press("z")
    screen.see("zoomed")
    screen.see_style("amber", fg=THEMES["projector"]["verdicts"]["UNMEASURABLE"][1:])
    screen.press("T")
    screen.see("colour-blind", "projector +in use")
    screen.press(ENTER)
    screen.see_style("lime", fg=green_of("colour-blind"))


def test_a_themes_name_stays_text_in_the_list(repo, tmp_path, workbench):
    Repo(tmp_path / "config").write("themes/[b]mine.toml", (PROJECT / "themes/light.toml").read_bytes())
    repo.config('[gates.a]\nrun = "true"\n')
    screen = workbench(repo)
    screen.see("1 PASS")
    screen.press("T")
    screen.see(r"\[b\]mine")
    screen.press("min")
    screen.see(r"\[b\]mine", without="projector")


def test_a_chosen_theme_is_remembered_and_the_flag_is_for_one_time(repo, workbench):
    screen = workbench(repo)
    see_green(screen, green_of("dark"))
    screen.press("T")
    screen.see("projector")
    screen.press("proj")
    screen.see("projector", without="colour-blind")
    screen.press(ENTER)
    see_green(screen, green_of("projector"))
    see_green(workbench(repo, "--theme", "light"), green_of("light"))
    see_green(workbench(repo), green_of("projector"))


def test_an_own_theme_reloads_live_and_a_broken_one_is_named(repo, config, workbench):
    config.write("themes/mine.toml", DARK.replace(green_of("dark"), "010203"))
    screen = workbench(repo, "--theme", "mine", size=(240, 24))
    see_green(screen, "010203")
    config.write("themes/mine.toml", DARK.replace(green_of("dark"), "040506"))
    see_green(screen, "040506")
    config.write("themes/mine.toml", DARK.replace(green_of("dark"), "green"))
    screen.see(r"mine.toml.*verdicts.PASS.*a colour such as")
    see_green(screen, "040506")


def test_an_unknown_theme_is_exit_2(repo):
    done = repo.run("--theme", "lihgt")
    assert (done.returncode, "'light'" in done.stderr) == (2, True)


def test_under_no_color_nothing_has_a_hue(repo, workbench):
    repo.config('[gates.fine]\nrun = "cat data"\n[gates.idle]\nrun = "true"\n')
    repo.write("data", "")
    screen = workbench(repo, env={"NO_COLOR": "1"})
    screen.see("✓ PASS", "PASS, doubt", "┏")
    cells = [cell for line in screen.screen.buffer.values() for cell in line.values()]
    colours = {colour for cell in cells for colour in (cell.fg, cell.bg)} - {"default"}
    assert all(colour[:2] == colour[2:4] == colour[4:] for colour in colours)


def test_under_no_color_a_regression_is_brighter_than_a_pass(repo, workbench):
    repo.config('[gates.fine]\nrun = "true"\n[gates.bad]\nrun = "false"\n')
    screen = workbench(repo, env={"NO_COLOR": "1"})
    screen.see("1 REGRESSION", "1 PASS")
    red, green = (luminance(f"#{screen.style_of(words).fg}") for words in ("1 REGRESSION", "1 PASS"))
    assert red > green


def test_a_key_is_rebound_live_and_a_clash_is_named(repo, config, workbench):
    screen = workbench(repo, size=(240, 24))
    screen.see("1 PASS", "i inspector")
    config.write("settings.toml", b'\xef\xbb\xbf[keys]\r\ninspect = "I"\r\n')
    screen.see("I inspector")
    screen.press("i4")
    screen.see(r"\[History\]")
    screen.press("I")
    screen.see("Nothing is excused")
    config.write("settings.toml", '[keys]\ninspect = "m"\n')
    screen.see("settings.toml: keys.inspect: 'm' is also the key of mutate", "I inspector")
