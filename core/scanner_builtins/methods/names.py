"""Methods that work on an asset's URI."""

import re

import attrs

from scanner_core import Asset, Drop, ExtractionMethod, Facets, hookimpl, option


@attrs.frozen
class Regex(ExtractionMethod):
    """Returns the named groups of a pattern, which is searched for in the URI.

    An optional group that took no part in the match is empty.
    """

    regex: re.Pattern[str] = option("A Python regular expression with (?P<facet>...) groups.")

    _last_folder: list[tuple[str, Facets | None]] = attrs.field(init=False, eq=False, repr=False)
    """For a pattern that cannot reach the name: the folder that was searched last, and its groups.

    Files come folder by folder, so this saves a tenth of a worker's time on typical archives.
    """

    hooks_version = 1
    result_version = 1

    @_last_folder.default
    def _no_folder_yet(self) -> list[tuple[str, Facets | None]]:
        return [("", None)] if _ends_at_a_slash(self.regex.pattern) else []

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets | None:
        text = asset.subject
        if not self._last_folder:
            found = self.regex.search(text)
            return found.groupdict("") if found else None
        folder, (last, groups) = text[: text.rfind("/") + 1], self._last_folder[0]
        if folder != last:
            found = self.regex.search(folder)
            groups = found.groupdict("") if found else None
            self._last_folder[0] = folder, groups
        return groups and groups.copy()


def _ends_at_a_slash(pattern: str) -> bool:
    """Return whether every match ends with a slash, whatever follows the last slash of the text."""
    # These may offer another ending, look past the match, or make the closing slash a comment.
    return pattern.endswith("/") and not re.search(r"[|#]|\(\?[=!>]|[*+?}]\+", pattern)


@attrs.frozen
class PathRegex(ExtractionMethod):
    """Keeps the assets in whose URI a pattern is found, or drops them."""

    regex: re.Pattern[str] = option("A Python regular expression.")
    exclude: bool = option("Drop the assets that match, and keep the others.", False)

    hooks_version = 1
    result_version = 1
    is_filter = True

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> None:
        if bool(self.regex.search(asset.subject)) == self.exclude:
            raise Drop


@attrs.frozen
class FilenameReducer(ExtractionMethod):
    """As a pre-processor, has its step see the file's name in place of the whole URI."""

    hooks_version = 1
    result_version = 1

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> None:
        asset.subject = asset.name


@attrs.frozen
class PathParts(ExtractionMethod):
    """Returns the folders of the URI as facets: by `names`, or as dir1, dir2 and so on."""

    names: list[str | None] = option("A facet for each folder. ~ passes a folder over.", [])
    skip: int = option("Folders to skip first.", 0)
    from_end: bool = option("Count from the file upwards: the last name is its folder.", False)

    hooks_version = 1
    result_version = 1

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets:
        folders = [each for each in asset.subject.split("://")[-1].split("/")[:-1] if each]
        order = -1 if self.from_end else 1
        folders = folders[::order][self.skip :]
        names = self.names[::order] or [f"dir{n + 1}" for n in range(len(folders))]
        return {name: folder for name, folder in zip(names, folders, strict=False) if name}
