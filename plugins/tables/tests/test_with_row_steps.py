"""DuckDB's steps before and after those that stream in Python."""

import pytest

from scanner_core import ConfigError, ScannerError, load_config

TABLE = "flight,crew,feet\nb1,Ann; Bob,1000\nb2,Ann,2000\nb3,,500\n"


def test_a_report_goes_back_and_forth(rows_of):
    steps = [
        {"union": {"with": "other"}},
        {"explode": {"column": "crew", "delimiter": ";"}},
        {"derive": {"columns": {"metres": "feet * 0.3048"}}},
        {"group": {"by": "crew", "sum": "metres"}},
        {"sort": {"by": "-sum_metres"}},
        {"limit": {"count": 2}},
    ]
    assert rows_of(TABLE, *steps, other=[{"crew": "Bob", "feet": 10000}]) == [
        {"crew": "Bob", "sum_metres": 3352.8},
        {"crew": "Ann", "sum_metres": 914.4},
    ]


def test_a_misspelt_column_of_a_table_fails_even_before_a_limit(rows_of):
    steps = {"derive": {"columns": {"a": "1"}}}, {"select": {"columns": "fet"}}
    with pytest.raises(ScannerError, match="Did you mean 'feet'"):
        rows_of(TABLE, *steps, {"limit": {"count": 1}})


def test_no_rows_lack_no_column(rows_of):
    assert (
        rows_of([], {"sort": {"by": "a"}}, {"limit": {"count": 1}}, {"select": {"keys": "b"}}) == []
    )


def test_sort_is_not_an_aggregator(project):
    with pytest.raises(ConfigError, match="'sort' is a row step, which works only in a pipeline"):
        load_config(project.configure({"aggregator": "sort"}))
