import csv
import io

from hypothesis import example, given
from hypothesis import strategies as st

from scanner_core.api.csv_tables import csv_lines, write_table


def read(content):
    return list(csv.reader(io.StringIO(content.decode(), newline="")))


def test_each_record_is_a_row_with_its_facets_beside_its_fields(project):
    project.write("data/a.nc", "12")
    facets = {"defaults": {"size": "large", "formula": "=1+1", "quote": 'a"b', "tags": ["x", "y"]}}
    output = {"name": "csv", "namespace": "assets", "path": "a.csv"}
    chosen = output | {"path": "b.csv", "columns": ["filename", "absent"]}
    project.configure({"facets": facets}, outputs=[output, chosen])
    project.run()
    row = dict(zip(*read((project.folder / "a.csv").read_bytes()), strict=True))
    assert [row["id"]] == list(project.records("assets"))
    assert [row[name] for name in ("size", "properties.size", "formula", "quote", "tags")] == [
        *("2", "large", "'=1+1", 'a"b', '["x","y"]')
    ]
    assert (project.folder / "b.csv").read_bytes() == b"filename,absent\r\na.nc,\r\n"


def test_numbers_stay_numbers_and_other_values_are_json():
    cells = [-5, "-1.5", "+1e3", "007", None, True, {"a": 1}, "-x", "@x", " =x", "\tx", "-1+1"]
    assert read(csv_lines([cells])) == [
        ["-5", "-1.5", "+1e3", "007", "", "true", '{"a":1}', "'-x", "'@x", "' =x", "'\tx", "'-1+1"]
    ]


TEXT = st.text(' \t\r\n,"=+-@1.e', max_size=5)


@given(st.lists(st.tuples(TEXT), min_size=1, max_size=3))
@example([("\r\n=1",), ("-1\r",)])
def test_the_quick_path_guards_what_the_careful_one_does(rows):
    assert csv_lines(rows) + b"true\r\n" == csv_lines([*rows, [True]])


@given(
    st.lists(
        st.lists(st.dictionaries(st.sampled_from("abcd"), st.text('x",\r\n').map("x{}".format)))
    )
)
def test_rows_written_before_a_column_appeared_are_filled_out(batches):
    file = io.BytesIO()
    if columns := write_table(file, batches):
        rows = [[row.get(name, "") for name in columns] for batch in batches for row in batch]
        assert read(file.getvalue()) == [columns, *rows]
