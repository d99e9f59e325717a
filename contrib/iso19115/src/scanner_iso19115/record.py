"""The facets of a record. Editions and profiles differ in namespaces, so paths name none."""

import re
from collections.abc import Callable, Iterator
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
_DEGREES = ("4326", "4258", "4269", "4283", "4979", "CRS84", "CRS:84")
"""WGS 84, and the systems that are within a few metres of it."""


def describe(root: "_Element", report: Callable[[str, str], None]) -> Facets:
    records = [each.getparent() for each in root.iter("{*}identificationInfo")]
    # A series is described by its own record, and failing that by those of its members.
    own = [root] if root in records else list(_find(root, "seriesMetadata/*"))
    members = [each for each in dict.fromkeys(records) if each is not None and each not in own]
    main = (own or members or [root])[0]
    facets: Facets = {
        name: texts[0] for name, paths in _TEXTS.items() if (texts := _texts(main, *paths))
    }
    if keywords := _texts(main, f"{_ABOUT}/descriptiveKeywords/*/keyword"):
        facets["keywords"] = sorted(set(keywords))
    extents, of_members = (
        [extent for each in group for extent in _find(each, _EXTENT)] for group in (own, members)
    )
    if not (times := _times(extents) or _times(of_members)):
        report("no_time", "the record has no temporal extent with a date")
    if not (place := _place(extents) or _place(of_members)):
        report("no_box", "the record has no bounding box, and no polygon or point in degrees")
    return facets | times | place


def _find(element: "_Element", path: str) -> Iterator["_Element"]:
    return element.iterfind(re.sub(r"(\w+)", r"{*}\1", path))


def _texts(element: "_Element", *paths: str) -> list[str]:
    """Return the values at some paths. Each is wrapped in its type; translations come after."""
    values = (each[0] if len(each) else each for path in paths for each in _find(element, path))
    return [text for each in values if (text := (each.text or "").strip())]


def _times(extents: list["_Element"]) -> Facets:
    starts, ends, is_ongoing = [], [], False
    for extent in (each for one in extents for each in _find(one, "temporalElement/*/extent")):
        instants = _dates(extent, _INSTANT)
        starts += instants
        ends += instants
        for period in _find(extent, "TimePeriod"):
            begin = _dates(period, "beginPosition", f"begin/{_INSTANT}")
            end_paths = "endPosition", f"end/{_INSTANT}"
            end = _dates(period, *end_paths)
            vague = {
                each.get("indeterminatePosition")
                for path in end_paths
                for each in _find(period, path)
            }
            starts += begin
            ends += end
            # A period with no date at all is a form that was left blank.
            is_ongoing |= bool(vague & {"now", "after"} or (begin and not end))
    found: Facets = {"start_datetime": _outermost(starts, end=False)} if starts else {}
    if is_ongoing and starts:
        return found | {"ongoing": True}
    return found | ({"end_datetime": _outermost(ends, end=True)} if ends else {})


def _dates(element: "_Element", *paths: str) -> list[str]:
    """Return the values at some paths, without words such as `now` and `unknown`."""
    return [text for text in _texts(element, *paths) if re.search(r"\d", text)]


def _outermost(dates: list[str], *, end: bool) -> str:
    times = []
    for text in dates:
        try:
            times.append(to_time(text, end=end))
        except ValueError:
            return text  # Scanner lists it as a failure, and keeps the other facets.
    return max(times) if end else min(times)


def _place(extents: list["_Element"]) -> Facets:
    areas = [
        each
        for extent in extents
        for path in ("geographicElement/*", "temporalElement/*/spatialExtent/*")
        for each in _find(extent, path)
        if _texts(each, "extentTypeCode") not in (["0"], ["false"])  # An area that is left out.
    ]
    # A decimal comma is not valid here, but is often typed.
    edges = [[text.replace(",", ".") for text in _texts(each, *_EDGES)] for each in areas]
    union = BoxUnion()
    for box in (each for each in edges if len(each) == len(_EDGES)):
        try:
            union.add(to_box(box))
        except ValueError:
            return {"bbox": box}  # Scanner lists it as a failure, and keeps the other facets.
    if whole := union.box():
        return {"bbox": whole}
    shapes = (
        shape
        for each in areas
        for shape in each.iter("{*}exterior", "{*}outerBoundaryIs", "{*}Point", "{*}LineString")
    )
    outlines = [(_points(shape), str(shape.tag).endswith("LineString")) for shape in shapes]
    # A line goes back the way it came, so that it encloses nothing.
    return footprint(*(line + line[::-1] if is_open else line for line, is_open in outlines))


def _points(shape: "_Element") -> list[tuple[float, float]]:
    """Return a shape's longitudes and latitudes, or none if it is in another CRS."""
    points = list(shape.iter("{*}posList", "{*}pos", "{*}coordinates"))
    around = [*points[:1], *(points[0].iterancestors() if points else ())]
    crs, width = (
        next((value for each in around if (value := each.get(name))), default)
        for name, default in (("srsName", "CRS84"), ("srsDimension", "2"))
    )
    if not crs.endswith(_DEGREES):
        return []
    try:
        numbers = [float(n) for each in points for n in (each.text or "").replace(",", " ").split()]
        step = 3 if len(numbers) == 3 else int(width)
        first, second = numbers[::step], numbers[1::step]
        # EPSG puts latitude first, but by custom only its URNs and URLs are written so.
        is_swapped = "def" in crs and not crs.endswith("84")
        ring = list(zip(*((second, first) if is_swapped else (first, second)), strict=True))
    except ValueError:
        raise ScannerError("the bounding polygon is not pairs of numbers") from None
    return ring if all(abs(y) <= 90 for _, y in ring) else []
