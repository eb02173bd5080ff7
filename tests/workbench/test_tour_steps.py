"""A tour's step is done only by what is true of the files as they are now."""

import asyncio
from contextlib import contextmanager

from gatebench.workbench.tour import Tour
from gatebench.workbench.tour_file import load_tour


@contextmanager
def playing(repo, bench, step):
    file = repo.write("tour.toml", f'title = "Ours"\n[[steps]]\ntitle = "One"\ntext = "Do it."\n{step}')
    tour = Tour(load_tour(file, bench.bench.suite), bench.bench, bench.events.append)
    try:
        yield tour
    finally:
        closing = bench.do(asyncio.create_task, tour.close())
        bench.until(closing.done)


def is_done_after_a_reset(bench, tour):
    bench.settle()
    bench.do(tour.do)
    bench.until(lambda: tour.has_happened)
    bench.do(tour.reset)
    bench.until(lambda: tour.is_ready)
    bench.settle()
    bench.catch_up()
    return tour.has_happened


def test_a_violation_that_was_undone_does_not_do_the_step(repo, live, monkeypatch):
    monkeypatch.setattr("gatebench.workbench.exemption_search._SEARCH_DELAY", 0.5)
    repo.config('gates.a.run = "true"\n')
    repo.write("a.py", "x = 1  # gate:allow-x it is needed\n")
    bench = live()
    edit = '{ replace = [{ path = "a.py", old = " it is needed", new = "" }] }'
    with playing(repo, bench, f'until = {{ violation = "no-reason" }}\ndo = [{edit}]\n') as tour:
        assert not is_done_after_a_reset(bench, tour)


def test_the_output_of_an_outdated_run_does_not_do_the_step(repo, live):
    repo.config('[gates.a]\nrun = "cat note"\nwatch = false\n')
    repo.write("note", "fine\n")
    bench = live()
    moves = '{ append = { note = "word" } }, { action = "rerun" }'
    with playing(repo, bench, f'gate = "a"\nuntil = {{ prints = "word" }}\ndo = [{moves}]\n') as tour:
        assert not is_done_after_a_reset(bench, tour)
        assert bench.standings == {"a": "outdated"}
