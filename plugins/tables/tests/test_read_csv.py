import gzip

import pytest

from scanner_core import ScannerError

CLEAN = 'code,name,note\n007,"Núñez, José",\n012,Li,"say ""hi"""\n'
ROWS = [
    {"code": "007", "name": "Núñez, José", "note": None},
    {"code": "012", "name": "Li", "note": 'say "hi"'},
]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n", 1).rstrip(),
        'code;name;note\n007;Núñez, José;\n012;Li;"say ""hi"""\n',
        'sep=|\ncode|name|note\n007|Núñez, José|\n012|Li|"say ""hi"""\n',
        'code\tname\tnote\n007\tNúñez, José\t\n012\tLi\t"say ""hi"""\n',
        "Crews of 2005,,\n,,\n" + CLEAN + ",,\n,,\n",
        "# made by hand, twice\n\n" + CLEAN + "\n  \n",
        CLEAN.replace("\n", ",,\n"),
        "," + CLEAN.replace("\n", "\n,"),
        ' code , name,note\n007 , "Núñez, José", \n012,Li\xa0,"say ""hi"""\n',
        CLEAN.replace('",\n', '"\n'),
        CLEAN.replace("012,Li", '012,   "Li"'),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(rows_of, text):
    assert rows_of(text) == ROWS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_named_then_read(rows_of, encoding):
    with pytest.raises(ScannerError, match="set its `encoding`"):
        rows_of(CLEAN.encode(encoding))
    assert rows_of(CLEAN.encode(encoding), encoding=encoding) == ROWS


def test_the_header_of_a_single_column_is_not_taken_for_a_title(rows_of):
    names = ["Li", "Smith, J", "Wu"]
    assert rows_of("\n".join(["name", *names])) == [{"name": name} for name in names]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("site;depth, m\noban;1,5\nwick;2,5\n", {"site": "oban", "depth, m": "1,5"}),
        ("#,site,note\n1,oban,x\n2,wick\n", {"#": "1", "site": "oban", "note": "x"}),
        ("Sites\nsite,note\noban,\nwick,\nyork,\n", {"site": "oban", "note": None}),
        ("Rain\nsite,2004,2005\noban,1,2\n", {"site": "oban", "2004": "1", "2005": "2"}),
    ],
)
def test_the_header_is_found(rows_of, text, first):
    assert rows_of(text)[0] == first


def test_a_row_of_numbers_is_not_taken_for_the_header(rows_of):
    text = "depth\n1,5\n2,5\n3,25\n"
    with pytest.raises(ScannerError, match=r"row 2 .* header or data.* `skip: 0`"):
        rows_of(text)
    assert rows_of(text, {"group": {"sum": "depth"}}, skip=0, decimal=",") == [{"sum_depth": 7.25}]


def test_a_gzipped_file_is_read(rows_of):
    assert rows_of(gzip.compress(CLEAN.encode()), name="a.csv.gz") == ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b,a\n1,2,3\n", "has 'a' twice"),
        ("a,b\n" + "1,2\n" * 500 + "1,2,3\n", "line 502 .* '3' in column 3"),
        ('a,b\n1,2\n3,"4\n5,6\n', "line 3 .* quote that is not closed"),
        ("Made,2005,\na,b,c\n1,2,3\n", "`skip` a title"),
        ("a,b\nx,1\ny,2\nTotal,3\n", "footer: 1"),
        (b"a,b\n" + b"1,2\n" * 9000 + b"\xe9,2\n", "not text in utf-8"),
        ("a\n" + "x" * 2_100_000, "limit of 2,000,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named(rows_of, text, message):
    with pytest.raises(ScannerError, match=message):
        rows_of(text)


def test_rows_above_and_below_the_table_can_be_left_out(rows_of):
    assert rows_of("Made,2005,\n" + CLEAN + "Total,2,\n\n", skip=1, footer=1) == ROWS


@pytest.mark.parametrize(
    "step", [{"filter": {"where": "n > 1"}}, {"group": {"sum": "n"}}, {"sort": {"by": "n"}}]
)
def test_a_number_with_a_comma_is_not_guessed_at(rows_of, step):
    with pytest.raises(ScannerError, match=r"'1,234' in the column 'n' is not a plain .*`decimal`"):
        rows_of("a;n\nx;1,234\n", step)


@pytest.mark.parametrize(
    ("mark", "cells", "total"), [(",", "1,25|1.000,5", 1001.75), (".", "1,250|0.5", 1250.5)]
)
def test_the_decimal_mark_settles_it(rows_of, mark, cells, total):
    text = "a;n\n" + "".join(f"007;{cell}\n" for cell in cells.split("|"))
    rows = rows_of(text, {"group": {"by": "a", "sum": "n"}}, decimal=mark)
    assert rows == [{"a": "007", "sum_n": total}]


def test_a_cached_table_follows_its_file(rows_of, project):
    assert rows_of(CLEAN, cache=True) == ROWS
    assert project.summary("run", "p.yml")["jobs"][0]["cached"]
    assert rows_of(CLEAN.replace("007", "008"), cache=True)[0]["code"] == "008"


def test_a_table_is_a_source_for_a_scan(project):
    project.write("files.csv", "location,crew\n/data/a.nc,007\n")
    project.configure({}, {"name": "read_csv", "path": "files.csv"})
    project.run()
    assert project.assets()["a.nc"]["properties"] == {"crew": "007"}


def test_the_memory_limit_grows_to_fit_unless_the_user_has_fixed_it(rows_of, monkeypatch):
    monkeypatch.setattr("scanner_tables.engine._MEGABYTES_A_THREAD", 1)
    text = "a,b\n" + f"{'x' * 5000},1\n" * 2000
    assert rows_of(text, {"group": {"sum": "b"}}) == [{"sum_b": 2000}]
    monkeypatch.setenv("SCANNER_TABLES_MEMORY", "2MB")
    with pytest.raises(ScannerError, match="ran out of memory"):
        rows_of(text)


@pytest.mark.parametrize(
    "form", ['# by me, "today\n{}', "# made today, by me\n{}", "```csv\n{}```\n", "{}# the end\n"]
)
@pytest.mark.parametrize("clean", ["site,t\noban,1\nwick,2\n", "site,t\n"])
def test_comments_and_fences_are_not_rows(rows_of, form, clean):
    assert rows_of(form.format(clean)) == rows_of(clean)


def test_a_row_of_units_is_named_then_left_out(rows_of):
    text, step = "site,t\n,degC\noban,9\nwick,10\n", {"group": {"max": "t"}}
    with pytest.raises(ScannerError, match=r"row 2 .*'degC'.*`units: 1`"):
        rows_of(text, step)
    assert rows_of(text, step, units=1) == [{"max_t": "10"}]
    with pytest.raises(ScannerError, match="row of units"):
        rows_of(text.replace("degC", "-"), step)


def test_one_column_with_unquoted_commas_is_not_split_silently(rows_of):
    text = "Name\nSmith, J\nLi, X\nWu, Y\n"
    with pytest.raises(ScannerError, match=r"single column.*`skip: 0`"):
        rows_of(text)
    assert rows_of(text, skip=0)[0] == {"Name": "Smith, J"}


def test_size_and_time_columns_in_any_case_are_the_assets_own(project):
    project.write("files.csv", "Location,SIZE,modified_time\n/a.nc,12,2020-01-02\n/b.nc,big,\n")
    project.configure({}, {"name": "read_csv", "path": "files.csv"})
    project.run(status=1)
    body = project.assets()["a.nc"]
    assert (body["size"], body["modified_time"]) == (12, "2020-01-02T00:00:00Z")
    assert "not a whole number of bytes" in project.failures()[0].reason
