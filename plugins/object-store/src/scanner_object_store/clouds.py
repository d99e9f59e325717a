"""Google's and Azure's stores, through fsspec's own interface."""

from importlib.util import find_spec
from typing import Any

from scanner_core import Entry, ScannerError
from scanner_object_store.stores import Page, Piece, object_entry, requesting

DRIVERS = {"gs": "gcsfs", "az": "adlfs"}


def check_driver(scheme: str) -> None:
    if not find_spec(DRIVERS[scheme]):
        raise ScannerError(f"{scheme}:// needs a driver. Run: pip install {DRIVERS[scheme]}")


class Cloud:
    def __init__(self, scheme: str, options: dict[str, Any]) -> None:
        import fsspec  # type: ignore[import-untyped]

        with requesting("credentials"):
            self._system = fsspec.filesystem(scheme, use_listings_cache=False, **options)

    def page(self, prefix: str, token: str | None = None) -> Page:
        """The driver gathers a folder's pages itself."""
        page, folder = Page([], []), prefix.rpartition("/")[0]
        with requesting(prefix):
            try:
                found = self._system.ls(folder, detail=True)
            except FileNotFoundError:
                if "/" not in folder:
                    raise
                found = []
        for info in found:
            if (name := info["name"].rstrip("/")).startswith(prefix):
                if info["type"] == "directory":
                    page.folders.append(f"{name}/")
                else:
                    page.objects.append(_entry(info))
        return page

    def tree(self, folder: str) -> list[Entry] | None:
        return None

    def stat(self, path: str) -> Entry:
        with requesting(path):
            if (info := self._system.info(path))["type"] == "directory":
                raise FileNotFoundError
        return _entry(info)

    def read(self, path: str, start: int, end: int) -> Piece:
        # The drivers keep a reply's headers to themselves.
        entry = self.stat(path)
        end = min(end, entry.size or 0)
        with requesting(path):
            data = self._system.cat_file(path, start=start, end=end) if start < end else b""
        return Piece(data, entry)


def _entry(info: dict[str, Any]) -> Entry:
    modified = info.get("mtime") or info.get("last_modified")
    return object_entry(info["name"], info["size"], modified, info.get("etag"))
