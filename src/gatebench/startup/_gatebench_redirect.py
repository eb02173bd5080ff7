"""In a scratch copy, makes an editable install import the copy instead of the real repository."""

import os
import sys


def install(real: str, copy: str) -> None:
    """From here on, import from `copy` whatever would come from the folder `real`."""
    folders: dict[str, str] = {}

    def resolved(path: str) -> str:
        """Like `realpath`, but quick enough for every import: each folder is resolved once."""
        folder, name = os.path.split(path)
        if name in ("", ".", "..") or not os.path.isabs(path) or os.path.islink(path):
            return os.path.realpath(path)
        if folder not in folders:
            folders[folder] = os.path.realpath(folder)
        return os.path.join(folders[folder], name)

    def moved(path: str) -> str:
        """The path's place in the copy, if it has one, and else the path itself."""
        original = resolved(path)
        if not (original + "/").startswith(real + "/"):
            return path
        copied = copy + original[len(real) :]
        # A shared dependency folder leads straight back, and stays as it is.
        if resolved(copied) == original:
            return path
        return copied

    class RedirectingFinder:
        """Moves what the other finders find. Some installs use a finder or a link, and not sys.path."""

        def find_spec(self, name: str, path: object = None, target: object = None) -> object:
            for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:  # type: ignore[arg-type]
                find = getattr(finder, "find_spec", None)
                spec = find(name, path, target) if find else None
                if spec is None:
                    continue
                origin = moved(spec.origin) if spec.has_location else spec.origin
                if origin != spec.origin:
                    from importlib.util import spec_from_file_location

                    return spec_from_file_location(name, origin)
                if isinstance(spec.submodule_search_locations, list):
                    spec.submodule_search_locations[:] = map(moved, spec.submodule_search_locations)
                return spec
            return None

    sys.path[:] = map(moved, sys.path)
    sys.meta_path.insert(0, RedirectingFinder())  # type: ignore[arg-type]
