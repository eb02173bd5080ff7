"""`--junit FILE`: JUnit XML, as Jenkins' junit-10.xsd allows it."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

from gatebench.repo.atomic import write_atomically
from gatebench.reports.output import write_report
from gatebench.reports.presenter import Case, Presenter
from gatebench.text import one_line, plain

# Were the XML printed in a log, a runner would obey these. As a character reference, each is the same XML.
_COMMAND_IN_XML = re.compile(r"(?m)^[^\S\n]*:(?=:)|#(?=#(?:vso)?\[)")


def write_junit(presenter: Presenter, path: Path, *, with_places: bool) -> None:
    """`with_places` adds the attributes `file` and `line`, which some readers use and Jenkins refuses."""
    found = presenter.case_list()
    write_report(path, _document(f"gatebench {found.command}", found.cases, with_places=with_places))


def write_unfinished(path: Path, cause: str) -> None:
    """Writes one error, for a command that ended early. An older file would go on saying what it said."""
    case = Case("gatebench", "gatebench", "error", "NOT_FINISHED", cause)
    with suppress(OSError):  # the cause is on stderr already
        write_atomically(path, _document("gatebench", [case], with_places=False))


def _document(title: str, cases: Sequence[Case], *, with_places: bool) -> bytes:
    statuses = Counter(case.status for case in cases)
    totals = {
        "name": title,
        "tests": str(len(cases)),
        "failures": str(statuses["failure"]),
        "errors": str(statuses["error"]),
        "time": f"{sum(case.seconds for case in cases):.3f}",
    }
    document = ElementTree.Element("testsuites", totals)
    if with_places:  # Jenkins refuses this attribute here too
        document.set("skipped", str(statuses["skipped"]))
    suite = ElementTree.SubElement(document, "testsuite", totals, skipped=str(statuses["skipped"]))
    suite.extend([_testcase(case, with_places=with_places) for case in cases])
    ElementTree.indent(document)
    xml = ElementTree.tostring(document, encoding="unicode")
    xml = _COMMAND_IN_XML.sub(lambda found: f"{found[0][:-1]}&#{ord(found[0][-1])};", xml)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{xml}\n'.encode()


def _testcase(case: Case, *, with_places: bool) -> ElementTree.Element:
    element = ElementTree.Element(
        "testcase", classname=one_line(case.group), name=one_line(case.name), time=f"{case.seconds:.3f}"
    )
    place = {}
    if case.path:
        place["file"] = one_line(case.path)
    if case.path and case.line:
        place["line"] = str(case.line)
    if with_places:
        element.attrib.update(place)
    if case.status != "passed":
        message = one_line(f"{case.word}: {case.message}")
        problem = ElementTree.SubElement(element, case.status, type=case.word, message=message)
        problem.text = message
        if place:
            problem.text += f"\nat {':'.join(place.values())}"
    if case.output:
        ElementTree.SubElement(element, "system-out").text = plain(case.output)
    return element
