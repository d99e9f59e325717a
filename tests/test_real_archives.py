"""CEDA's own descriptions, the presets and the audit on real listings."""

import calendar
import gzip
import json
import random
import re
from collections import defaultdict
from functools import cache

import pytest

from scanner_core import Catalog

pytestmark = pytest.mark.realdata


def configure(project, real_data, listing, descriptions="descriptions"):
    project.configure(
        source={"name": "text_file", "path": str(real_data / "paths" / listing)},
        item_descriptions={"root_directory": str(real_data / descriptions)},
    )


def test_cmip6_gives_its_items_whatever_the_number_of_workers(project, real_data):
    configure(project, real_data, "cmip6.txt.gz")
    summary = project.run("--workers", 2)
    assert (summary["added"], summary["items"], summary["opened"]) == (132_998, 5_794, 0)
    assets = project.scanner("export", "--namespace", "assets").stdout
    for facet in ("start_datetime", "end_datetime"):
        assert assets.count(f'"{facet}"') == 132_998 - 791

    lines = gzip.decompress((real_data / "paths/cmip6.txt.gz").read_bytes()).splitlines()
    configure(project, real_data, project.write("some.txt", b"\n".join(lines[:20_000])))
    exports = []
    for workers in (1, 2):
        project.catalog.unlink()
        assert project.run("--workers", workers)["added"] == 20_000
        exports.append([project.records(each) for each in ("assets", "items", "collections")])
    assert hash(json.dumps(exports[0])) == hash(json.dumps(exports[1]))


def test_a_faam_path_gives_its_flight(project, real_data):
    configure(project, real_data, "faam.txt")
    project.run()
    flight = project.records("items")["faam.faam.b069"]
    assert flight["properties"]["datetime"] == "2005-01-05T00:00:00Z"


def test_the_faulty_description_is_refused_with_file_and_line(project, real_data):
    configure(project, real_data, "faam.txt", "descriptions-faulty")
    message = project.scanner("run", "scanner.yml", status=2).stderr
    assert "ukmo-rad-hires.yml:18: regex: bad regular expression" in message
    assert not project.catalog.exists()


@cache
def stamp_as_time(stamp, rest):
    """Fill a stamp out to 14 digits. A day past the month's end is its last."""
    digits = stamp + rest[len(stamp) :]
    year, month = int(digits[:4]), int(digits[4:6])
    day = min(int(digits[6:8]), calendar.monthrange(2000 + year % 400, month)[1])
    return f"{digits[:4]}-{digits[4:6]}-{day:02}T{digits[8:10]}:{digits[10:12]}:{digits[12:]}Z"


@cache
def month_or_hour(stamp, is_end):
    """Place a stamp on a line of 30-day months, in hours. It shares no code with the checks."""
    padded = stamp + ("0000123123" if is_end else "0000010100")[len(stamp) :]
    year, month, day, hour = (int(padded[a:b]) for a, b in ((0, 4), (4, 6), (6, 8), (8, 10)))
    day = 30 if day == 31 or (is_end and month == 2 and day >= 28) else day
    return ((year * 12 + month) * 30 + day) * 24 + hour


def span(stamps):
    return month_or_hour(stamps[0], False), month_or_hour(stamps[1], True)


def check_gaps_and_overlaps(reported, spans):
    """Compare findings with the spans in the names of each item's files."""

    def is_real(finding):
        one, other = map(span, re.findall(r"_(\d+)-(\d+)\.nc", finding.message))
        if finding.check == "overlap":
            return other[0] <= one[1]
        is_filled = any(a < other[0] and b > one[1] for a, b in spans[finding.item_id])
        # No step within a day is longer than six hours.
        return other[0] - one[1] > 6 and not is_filled

    sample = random.Random(0).sample(reported, min(50, len(reported)))
    assert sample
    assert len([each for each in sample if not is_real(each)]) <= 1
    # And none is missed that is longer than a month.
    flagged = {each.item_id for each in reported if each.check == "gap"}
    for id, all_spans in spans.items():
        forward = sorted(each for each in all_spans if each[0] <= each[1])  # Others fail.
        reach = forward[0][1] if forward else 0
        for first, last in forward:
            assert first - reach < 32 * 24 or id in flagged
            reach = max(reach, last)


@pytest.mark.parametrize(
    ("name", "items", "timeless", "backwards"),
    [("cmip6", 10_357, 791, 0), ("cmip5", 86_938, 1219, 3), ("cordex", 739, 0, 0)],
)
def test_every_line_of_a_real_listing_is_placed_and_audited(
    project, real_data, name, items, timeless, backwards
):
    listing = real_data / f"paths/{name}.txt.gz"
    summary = project.summary("scan", "-q", "--listing", listing, status=1 if backwards else 0)
    assert (summary["lacking"], summary["unsorted"], summary["failed"]) == ({}, 0, backwards)
    assert summary["added"] == len(gzip.decompress(listing.read_bytes()).split())
    datasets, spans, without = defaultdict(set), defaultdict(list), 0
    with Catalog(project.catalog) as catalog:
        reported = list(catalog.audit(["gap", "overlap"]))
        for record in catalog.records("assets"):
            body = record.body
            facets = body["properties"]
            folder = body["location"].rpartition("/")[0]
            datasets[body["item_id"]].add((folder, body["filename"].partition("_")[0]))
            expected = [None, None]
            if found := re.search(r"_(\d+)-(\d+)\.nc$", body["filename"]):
                spans[body["item_id"]].append(span(found.groups()))
                ends = (
                    stamp_as_time(found[1], "00000101000000"),
                    stamp_as_time(found[2], "00001231235959"),
                )
                expected = list(ends) if ends[0] <= ends[1] else expected
            without += not found
            assert [facets.get("start_datetime"), facets.get("end_datetime")] == expected
    assert without == timeless
    # An item is one variable of one folder, and so of one version.
    assert {len(each) for each in datasets.values()} == {1}
    assert summary["items"] == len(datasets) == items
    if name != "cordex":
        check_gaps_and_overlaps(reported, spans)
