"""Finds idle patterns: settings whose gitignore patterns match no file, as when one is mistyped."""

from collections.abc import Iterable, Iterator

from gatebench.exemptions.inventory import Inventory
from gatebench.repo.files import likely_matches, patterns
from gatebench.suite.load import default_must_register
from gatebench.suite.model import Gate, Suite


def idle_patterns(suite: Suite, inventory: Inventory, unaffected: Iterable[Gate] = ()) -> Iterator[str]:
    """A warning for each. `unaffected` are the gates that their `inputs` kept from running."""

    def is_idle(lines: tuple[str, ...] | None) -> bool:
        if not lines or inventory.files is None:
            return False
        return not any(patterns(lines).match_file(path) for path in likely_matches(lines, inventory.files))

    if suite.must_register != default_must_register(suite.registry) and is_idle(suite.must_register):
        yield "suite.must_register matches no file, so no script was found unregistered"
    for gate in unaffected:
        if is_idle(gate.inputs):
            yield f"{gate.id} did not run, and its `inputs` match no file"
