"""The list in which a theme is chosen."""

from functools import partial

from textual.command import DiscoveryHit, Hit, Hits, Provider
from textual.content import Content

from gatebench.text import one_line


class ThemeList(Provider):
    """Offers the themes. Textual's own list reads a name as markup, and does not say which is in use."""

    async def discover(self) -> Hits:
        for name in sorted(self.app.available_themes):
            yield DiscoveryHit(self._row(name), partial(self._choose, name), name)

    async def search(self, query: str) -> Hits:
        for name in sorted(self.app.available_themes):
            if score := self.matcher(query).match(name):
                yield Hit(score, self._row(name), partial(self._choose, name), name)

    def _row(self, name: str) -> Content:
        if name == self.app.theme:
            return Content.assemble(one_line(name), ("  in use", "not bold italic"))
        return Content(one_line(name))

    def _choose(self, name: str) -> None:
        self.app.theme = name
