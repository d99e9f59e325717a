"""The facets of a record. Editions and profiles differ in namespaces, so paths name none."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from scanner_core import BoxUnion, Facets, ScannerError, footprint, to_box, to_time

if TYPE_CHECKING:
    from lxml.etree import _Element

# Extents elsewhere are those of the data's sources, or of a quality report.
_ABOUT = "identificationInfo/*"
_EXTENT = f"{_ABOUT}/extent/EX_Extent"
_TEXTS = {
    "identifier": ("fileIdentifier", "metadataIdentifier/*/code"),
    "title": (f"{_ABOUT}/citation/*/title",),
    "description": (f"{_ABOUT}/abstract",),
}
_EDGES = ("westBoundLongitude", "southBoundLatitude", "eastBoundLongitude", "northBoundLatitude")
_INSTANT = "TimeInstant/timePosition"
_TIMES = {
    "start_datetime": ("TimePeriod/beginPosition", f"TimePeriod/begin/{_INSTANT}", _INSTANT),
    "end_datetime": ("TimePeriod/endPosition", f"TimePeriod/end/{_INSTANT}", _INSTANT),
}


def describe(root: "_Element") -> Facets:
    facets: Facets = {
        name: texts[0] for name, paths in _TEXTS.items() if (texts := _texts(root, *paths))
    }
    if keywords := _texts(root, f"{_ABOUT}/descriptiveKeywords/*/keyword"):
        facets["keywords"] = sorted(set(keywords))
    return facets | _times(root) | _place(root)


def _find(element: "_Element", path: str) -> Iterator["_Element"]:
    return element.iterfind(re.sub(r"(\w+)", r"{*}\1", path))


def _texts(element: "_Element", *paths: str) -> list[str]:
    """Give the values at some paths. Each is wrapped in its type; translations come after."""
    values = (each[0] if len(each) else each for path in paths for each in _find(element, path))
    return [text for each in values if (text := (each.text or "").strip())]


def _times(root: "_Element") -> Facets:
    found = {}
    for name, paths in _TIMES.items():
        is_end = name == "end_datetime"
        texts = _texts(root, *(f"{_EXTENT}/temporalElement/*/extent/{path}" for path in paths))
        # Words such as "now" and "unknown" leave that end open.
        if dates := [text for text in texts if re.search(r"\d", text)]:
            # A lone date goes on as it is: if it is wrong, the other facets are still kept.
            times = [to_time(each, end=is_end) for each in dates] if len(dates) > 1 else dates
            found[name] = max(times) if is_end else min(times)
    return found


def _place(root: "_Element") -> Facets:
    areas = [
        each
        for path in ("geographicElement/*", "temporalElement/*/spatialExtent/*")
        for each in _find(root, f"{_EXTENT}/{path}")
        if _texts(each, "extentTypeCode") not in (["0"], ["false"])  # An area that is left out.
    ]
    # A decimal comma is not valid here, but is often typed.
    edges = [[text.replace(",", ".") for text in _texts(each, *_EDGES)] for each in areas]
    if len(boxes := [each for each in edges if len(each) == len(_EDGES)]) == 1:
        return {"bbox": boxes[0]}
    if boxes:
        return {"bbox": BoxUnion(map(to_box, boxes)).box()}
    return footprint(*(_ring(ring) for each in areas for ring in each.iter("{*}exterior")))


def _ring(exterior: "_Element") -> list[tuple[float, float]]:
    """Give an outline's longitudes and latitudes, or none if it is in another CRS."""
    points = list(exterior.iter("{*}posList", "{*}pos", "{*}coordinates"))
    around = [*points[:1], *(points[0].iterancestors() if points else ())]
    crs, width = (
        next((value for each in around if (value := each.get(name))), default)
        for name, default in (("srsName", "CRS84"), ("srsDimension", "2"))
    )
    if not crs.endswith(("4326", "4258", "CRS84", "CRS:84")):
        return []
    try:
        numbers = [float(n) for each in points for n in (each.text or "").replace(",", " ").split()]
        first, second = numbers[:: int(width)], numbers[1 :: int(width)]
        # EPSG puts latitude first, but by custom only its URNs and URLs are written so.
        is_swapped = "def" in crs and not crs.endswith("84")
        ring = list(zip(*((second, first) if is_swapped else (first, second)), strict=True))
    except ValueError:
        raise ScannerError("the bounding polygon is not pairs of numbers") from None
    return ring if all(abs(y) <= 90 for _, y in ring) else []
