import pytest

from scanner_core import ScannerError

B, A = ROWS = [{"m": {"name": "b", "by": [{"id": 1}, {"id": 2}]}}, {"m": {"name": "a"}}]


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ({"filter": {"where": "m.by.id = 2"}}, [B]),
        ({"select": {"columns": ["m.by.id"]}}, [{"m.by.id": [1, 2]}, {"m.by.id": None}]),
        ({"sort": {"by": "m.name"}}, [A, B]),
        ({"group": {"by": "m.name"}}, [{"m.name": "a"}, {"m.name": "b"}]),
        ({"join": {"with": "other", "by": [{"m.name": "k"}]}}, [A | {"v": "1"}]),
    ],
)
def test_dots_reach_inside_a_column(rows_of, step, expected):
    assert rows_of(ROWS, step, other="k,v\na,1\n" if "join" in step else None) == expected


@pytest.mark.parametrize("step", [{"filter": {"where": "m.nam = 1"}}, {"sort": {"by": "m.nam"}}])
def test_a_dotted_name_that_no_row_has_is_refused(rows_of, step):
    with pytest.raises(ScannerError, match=r"no column 'm\.nam'"):
        rows_of(ROWS, step)
