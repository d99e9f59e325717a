import datetime as dt
import math
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scanner_core import footprint, time_span


def rings(geometry):
    polygons = geometry["coordinates"]
    return [each[0] for each in (polygons if geometry["type"] == "MultiPolygon" else [polygons])]


def area(geometry):
    return sum(
        (x0 * y1 - x1 * y0) / 2 for ring in rings(geometry) for (x0, y0), (x1, y1) in pairwise(ring)
    )


def test_an_outline_across_the_antimeridian_is_split_there():
    found = footprint([(170, 10), (170, 20), (-170, 20), (-170, 10)])
    assert found["bbox"] == [170, 10, -170, 20]
    spans = [(min(x for x, _ in r), max(x for x, _ in r)) for r in rings(found["geometry"])]
    assert spans == [(170, 180), (-180, -170)]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("longitudes", [(10, 100, -170, -80), (350, 260, 170, 80), (-180, -60, 60)])
def test_an_outline_round_a_pole_holds_it(sign, longitudes):
    found = footprint([(x, sign * 80) for x in longitudes])
    assert found["bbox"] == ([-180, 80, 180, 90] if sign > 0 else [-180, -90, 180, -80])
    assert area(found["geometry"]) == pytest.approx(3600)


def test_a_point_or_nothing_is_no_polygon():
    assert footprint([(190, 5)] * 4)["geometry"] == {"type": "Point", "coordinates": [-170, 5]}
    assert footprint([]) == footprint() == {}


@given(st.integers(-360, 360), st.integers(-50, 50), st.integers(1, 35), st.booleans())
def test_an_outline_keeps_its_area_and_runs_anticlockwise_anywhere(x, y, radius, backwards):
    angles = [n * math.pi / 3 for n in range(6)][:: -1 if backwards else 1]
    ring = [((x + radius * math.cos(a)) % 360, y + radius * math.sin(a)) for a in angles]
    geometry = footprint(ring)["geometry"]
    assert area(geometry) == pytest.approx(1.5 * math.sqrt(3) * radius**2)
    assert all(r[0] == r[-1] and all(abs(x) <= 180 for x, _ in r) for r in rings(geometry))


def test_an_upper_bound_is_exclusive_and_noise_is_rounded_away():
    first, last = (
        dt.datetime(2005, 12, 31, 23, 59, 59, 999_990),
        dt.datetime(2036, 1, 1, 0, 0, 0, 7),
    )
    assert time_span(first, last, bounds=True) == {
        "start_datetime": "2006-01-01T00:00:00Z",
        "end_datetime": "2035-12-31T23:59:59Z",
    }
