"""Survivor markers, which accept that the mutant on their line survives, and whether one is still needed."""

from collections.abc import Iterable

from gatebench.exemptions.markers import MarkerUse
from gatebench.languages.all_languages import LANGUAGES
from gatebench.proving.judgement import MutantsReport
from gatebench.proving.results import Outcome
from gatebench.sites.site import Site
from gatebench.suite.schema import Exemptions

SURVIVOR_RULE = "survivor"


def survivor_marker_for(site: Site, exemptions: Exemptions) -> str:
    """The comment that would accept the site's survivor, with capitals where its reason goes."""
    prefix = next(iter(exemptions.prefixes), "gate")
    return f"{LANGUAGES[site.language].line_comment} {prefix}:allow-{SURVIVOR_RULE} WHY NO EDIT REACHES IT"


def judge_survivor_marker(path: str, line: int, reports: Iterable[MutantsReport]) -> MarkerUse:
    """Whether the marker for this line is needed. Gates may share a file, so pass every gate's report."""
    outcomes: set[Outcome | None] = set()
    is_in_a_source = False
    for report in reports:
        if path in report.sources.paths:
            is_in_a_source = True
            outcomes |= _outcomes_on(path, line, report)
    if Outcome.SURVIVED in outcomes:
        return MarkerUse(unused=False, reason="its mutant still survives")
    if Outcome.UNMEASURABLE in outcomes:
        return MarkerUse(unused=None, reason="its mutant is UNMEASURABLE; see `gatebench mutate`")
    if None in outcomes:
        return MarkerUse(unused=None, reason="its mutant has not been tried")
    if not is_in_a_source:
        return MarkerUse(unused=None, reason=f"{path} is no gate's source")
    if not outcomes:
        return MarkerUse(unused=True, reason="there is no site on its line")
    return MarkerUse(unused=True, reason="its mutant is killed")


def _outcomes_on(path: str, line: int, report: MutantsReport) -> set[Outcome | None]:
    """The outcomes of one gate's sites on a line, with None for any that is untried."""
    sites = [site for site in report.sources.sites if (site.path, site.line) == (path, line)]
    mutants = [mutant for mutant in report.mutants if (mutant.path, mutant.line) == (path, line)]
    outcomes = {mutant.outcome for mutant in mutants}
    if len(mutants) < len(sites):
        outcomes.add(None)
    return outcomes
