import pytest
from hypothesis import given
from hypothesis import strategies as st

np = pytest.importorskip("numpy")

from scanner_core.coordinates import axes_box, points_box  # noqa: E402


def cells(centres, width):
    return np.add.outer(centres, [-width / 2, width / 2])


@pytest.mark.parametrize(
    ("longitudes", "west", "east"),
    [
        (np.arange(0, 360, 2.5), -180, 180),
        (np.arange(-280, 80, 1.0)[::-1], -180, 180),
        ([0, 90, 180, 270], -180, 180),
        (np.arange(0, 358), 0, -3),
        (np.arange(170, 191), 170, -170),
        ([170, 175, -180, -175, -170], 170, -170),
        (np.arange(200, 301), -160, -60),
        ([*range(101), *range(260, 360)], -100, 100),
        ([10, 20], 10, 20),
        ([190], -170, -170),
        ([10, np.nan, -9999, 1e20, 20], 10, 20),
    ],
)
def test_longitudes_in_any_window_give_the_shortest_arc(longitudes, west, east):
    assert axes_box([-10, 10], longitudes) == [west, -10, east, 10]


def test_bounds_are_used_only_where_they_enclose_their_centres():
    lat, lon = np.array([10, 20]), np.array([0, 10])
    assert axes_box(lat, lon, cells(lat, 10), cells(lon, 10) % 360) == [-5, 5, 15, 25]
    assert axes_box(lat, lon, np.zeros((2, 2)), cells(lon + 40, 10)) == [0, 10, 10, 20]


def test_bounds_stop_at_the_poles_and_a_zonal_mean_goes_all_round():
    assert axes_box([-89, 89], [0], cells([-89, 89], 4), [[0, 360]]) == [-180, -90, 180, 90]


def test_a_grid_that_holds_a_pole_has_every_longitude():
    x, y = np.meshgrid([-5, 4], [-3, 6])
    box = points_box(90 - np.hypot(x, y), np.degrees(np.arctan2(y, x)))
    assert box == pytest.approx([-180, 82.19, 180, 85], abs=0.01)
    assert axes_box([80, 90], [0, 10]) == [-180, 80, 180, 90]


def test_stations_far_apart_do_not_circle_the_globe():
    assert points_box([0, 10, -90], [0, 110, 220]) == [0, -90, -140, 10]


def test_a_point_that_lacks_either_coordinate_is_left_out():
    assert points_box([1, -999, 80, 2], [1, 100, np.nan, 2]) == [1, 1, 2, 2]
    assert points_box([np.nan], [1]) is points_box([], []) is axes_box([], [1]) is None


@given(st.lists(st.integers(-360, 540), min_size=1, max_size=30))
def test_the_arc_of_any_points_holds_them_and_none_is_shorter(longitudes):
    west, _, east, _ = points_box([0] * len(longitudes), longitudes)
    width = (east - west) % 360
    assert all((each - west) % 360 <= width for each in longitudes)
    assert width == min(max((b - a) % 360 for b in longitudes) for a in longitudes)
