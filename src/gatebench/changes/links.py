"""Works out where links lead, and so which other names they give to a path."""

import os
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

# As Linux does, give up on a chain after this many links.
_LONGEST_CHAIN = 40
# Folders that link to each other give a path more names than could ever be listed.
_MOST_NAMES = 200


class Route(NamedTuple):
    """Where a link leads. Each path is from the root, and starts with `..` if it is outside."""

    target: str
    # The further links on the way.
    hops: tuple[str, ...]


class LinkMap:
    """The route of each link, as it was on disk. Make a new map once any link may have changed."""

    def __init__(self, root: Path, links: Iterable[str]) -> None:
        self.routes = {link: _route(str(root), link) for link in links}

    @cached_property
    def _by_target(self) -> dict[str, list[str]]:
        by_target = defaultdict(list)
        for link, route in self.routes.items():
            by_target[route.target].append(link)
        return dict(by_target)

    def passing_through(self, hop: str) -> list[str]:
        """The links whose route goes through this link."""
        return [link for link, route in self.routes.items() if hop in route.hops]

    def names_of(self, path: str) -> list[str]:
        """`path` first, and then each name that leads to it through links."""
        # Each name, with the links that it goes through. None is used twice, or a loop would never end.
        names = {path: frozenset[str]()}
        pending = [path]
        while pending and len(names) < _MOST_NAMES:
            name = pending.pop(0)
            for link, other in self._through_one_link(name):
                if link not in names[name] and other not in names:
                    names[other] = names[name] | {link}
                    pending.append(other)
        return list(names)

    def _through_one_link(self, path: str) -> list[tuple[str, str]]:
        """Each link to `path` or to a folder above it, with the name that it gives to `path`."""
        found = [(link, f"{link}/{path}") for link in self._by_target.get(".", ())]
        target = path.rstrip("/")
        while target:
            found += [(link, link + path[len(target) :]) for link in self._by_target.get(target, ())]
            target = target.rpartition("/")[0]
        return found


def _route(root: str, link: str) -> Route:
    """Resolve a link one name at a time, as the system does, and note each link on the way."""
    folder, name = os.path.split(f"{root}/{link}")
    pending = [name]
    passed: list[str] = []
    while pending and len(passed) < _LONGEST_CHAIN:
        place = os.path.normpath(os.path.join(folder, pending.pop()))
        try:
            target = os.readlink(place)
        except OSError:  # not a link
            folder = place
            continue
        passed.append(os.path.relpath(place, root))
        pending += reversed(target.split("/"))
        if target.startswith("/"):
            folder = "/"
    return Route(os.path.relpath(folder, root), tuple(passed[1:]))
