"""The built-in extraction methods."""

import hashlib
import re
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scanner_builtins.methods.names import Regex
from scanner_core import ConfigError, run
from scanner_core.pipelines import run_pipeline


@pytest.fixture
def extract(project):
    """Run steps on one file, and return its record."""

    def extract(*steps, name="a.nc", content=b"", **defaults):
        project.write(f"data/{name}", content)
        facets = {"defaults": defaults, "extraction_methods": list(steps)}
        run(project.configure({"facets": facets}, {"base_uri": "/d"}, workers=1))
        return project.assets()[name.rpartition("/")[2]]

    return extract


def step(name, **inputs):
    return {"name": name, "inputs": inputs}


@pytest.mark.parametrize(
    ("method", "before", "after"),
    [
        (step("remove", keys=["a", "z"]), {"a": "1", "b": "2"}, {"b": "2"}),
        (
            step("facet_map", term_map={"a": "b", "b": "a"}),
            {"a": "1", "b": "2"},
            {"b": "1", "a": "2"},
        ),
        (
            step("template", template="${a}-$filename", output_key="t"),
            {"a": "1"},
            {"a": "1", "t": "1-a.nc"},
        ),
        (
            step("string_join", key_list=["a", "b"], delimiter="-", output_key="c"),
            {"a": "1", "b": "2"},
            {"c": "1-2"},
        ),
        (step("string_join", key_list=["a", "b"], output_key="c"), {"a": "1"}, {"a": "1"}),
        (
            step("isodate_processor", date_key="made", format="%d.%m.%Y"),
            {"made": "03.04.2020"},
            {"made": "2020-04-03T00:00:00Z"},
        ),
        (step("isodate_processor", date_keys=["made"]), {"made": ""}, {}),
        (
            step("date_combinator"),
            {"year": "2021", "month": "3"},
            {"datetime": "2021-03-01T00:00:00Z"},
        ),
        (
            step("date_combinator", output_key="end_datetime", destructive=False),
            {"year": "2021"},
            {"year": "2021", "end_datetime": "2021-12-31T23:59:59Z"},
        ),
        (
            step("regex", regex="(?P<n>a)", output_key="properties.x.y"),
            {},
            {"x": {"y": {"n": "a"}}},
        ),
        (step("regex", regex="(?P<n>a)", filter_expr="txt$"), {}, {}),
    ],
)
def test_a_method_changes_the_facets(extract, project, method, before, after):
    assert extract(method, **before)["properties"] == after
    assert not project.failures()


@pytest.mark.parametrize(
    ("inputs", "facets"),
    [
        ({}, {"dir1": "d", "dir2": "x", "dir3": "y"}),
        ({"names": [None, "site"]}, {"site": "x"}),
        ({"names": ["site"], "skip": 2}, {"site": "y"}),
        ({"names": ["site", "run"], "from_end": True}, {"site": "x", "run": "y"}),
    ],
)
def test_path_parts_names_the_folders(extract, inputs, facets):
    assert extract(step("path_parts", **inputs), name="x/y/a.nc")["properties"] == facets


def test_processors_touch_only_their_own_step(extract):
    first = step("regex", regex="^(?P<a>.)") | {
        "pre_processors": [{"name": "filename_reducer"}],
        "post_processors": [step("facet_map", term_map={"a": "b", "kept": "lost"})],
    }
    found = extract(first, step("regex", regex="^(?P<c>.)"), kept="1")
    assert found["properties"] == {"kept": "1", "b": "a", "c": "/"}


def test_stac_bbox_gives_the_records_box(extract):
    method = step("regex", regex=r"(?P<w>\d+)_(?P<s>\d+)_(?P<e>\d+)_(?P<n>\d+)", output_key="bbox")
    method["post_processors"] = [step("stac_bbox", key_list=list("wsen"))]
    assert extract(method, name="170_1_190_2")["bbox"] == [170, 1, -170, 2]


def test_checksum_hashes_the_bytes(extract):
    found = extract(step("checksum"), content=b"abc")["properties"]
    assert found == {"checksum": hashlib.sha256(b"abc").hexdigest()}


def test_json_extract_follows_keys_and_gives_strict_json(extract):
    keys = ["a.b", "bad", "absent", {"name": "second", "key": "list.1.x"}]
    content = '\ufeff{"a.b": 1, "bad": NaN, "list": [0, {"x": ["é"]}]}'
    found = extract(step("json_extract", extraction_keys=keys), content=content)
    assert found["properties"] == {"a.b": 1, "second": ["é"]}


def test_xml_extract_reads_the_declared_encoding(extract):
    keys = [{"name": "t", "key": ".//s:t"}, {"name": "a", "key": "s:t", "attribute": "a"}]
    xml = '<?xml version="1.0" encoding="Shift_JIS"?><r xmlns="urn:s"><t a="1"> 海 </t></r>'
    method = step("xml_extract", extraction_keys=keys, namespaces={"s": "urn:s"})
    assert extract(method, content=xml.encode("shift_jis"))["properties"] == {"t": "海", "a": "1"}


def test_an_attributes_prefix_is_known_or_refused(extract):
    def attribute(name):
        keys = [{"name": "a", "key": ".", "attribute": name}]
        method = step("xml_extract", extraction_keys=keys, namespaces={"s": "urn:s"})
        xml = '<r xmlns:s="urn:s" xml:lang="cy" s:id="1" s="2"/>'
        return extract(method, content=xml)["properties"].get("a")

    assert [attribute(name) for name in ("xml:lang", "s:id", "s")] == ["cy", "1", "2"]
    with pytest.raises(ConfigError, match="prefix 'gml'"):
        attribute("gml:id")


def test_call_does_not_take_another_folders_module_of_the_same_name(extract, project):
    def origin(folder):
        project.write(f"{folder}/same_name.py", f"def tag(row): return {{'origin': '{folder}'}}")
        return extract(step("call", function="same_name:tag", folder=folder))["properties"]

    assert [origin(each)["origin"] for each in ("one", "two", "one")] == ["one", "two", "one"]


def test_an_edit_that_this_process_has_not_loaded_counts_in_the_next(project):
    steps = [{"call": {"function": "edited:rows", "cache": True}}, {"csv": {"path": "out.csv"}}]
    path = project.write("p.yml", {"pipeline": [{"main": steps}]})
    for value in ("old", "newer"):
        project.write("edited.py", f"def rows(): return [{{'value': '{value}'}}]")
        run_pipeline(path)
    project.scanner("run", path)
    assert (project.folder / "out.csv").read_text() == "value\nnewer\n"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("xml_extract", '<!DOCTYPE r [<!ENTITY e SYSTEM "other.txt">]><r>&e;</r>', "entities"),
        ("xml_extract", '<!DOCTYPE r [<!ENTITY a "x"><!ENTITY b "&a;&a;">]><r>&b;</r>', "entities"),
        ("xml_extract", "<r>", "not well-formed"),
        ("xml_extract", "<r>" + " " * 9000 + "</r>", "limit of 8,000 bytes"),
        ("json_extract", "{", "not JSON"),
        ("json_extract", "[" * 7000, "nested deeper|not JSON"),
    ],
    ids=range(6),
)
def test_a_bad_document_fails_its_asset_with_the_cause(extract, project, name, content, cause):
    method = step(name, extraction_keys=[{"name": "x", "key": "."}], max_size="8kB")
    assert extract(method, content=content, kept="1")["properties"] == {"kept": "1"}
    [failure] = project.failures()
    assert failure.step == name
    assert any(each in failure.reason for each in cause.split("|"))


def test_a_file_that_is_larger_than_it_was_listed_is_read_whole(project):
    project.install(
        """
        import io
        class Stale(Input):
            def location(self): return "stale"
            def list(self, part): yield Entry("/a", size=1)
            def open(self, uri, entry): return io.BytesIO(b'{"site": "oban"' + b" " * 9000 + b"}")
        """,
        inputs={"stale": "Stale"},
    )
    step = {"name": "json_extract", "inputs": {"extraction_keys": ["site"]}}
    workflows = {"main": {"facets": {"extraction_methods": [step]}}}
    inputs = [{"name": "stale", "workflow": "main"}]
    project.write("scanner.yml", {"workflows": workflows, "inputs": inputs})
    project.run()
    assert project.assets()["a"]["properties"] == {"site": "oban"}


def test_a_step_gets_a_path_even_to_bytes_that_have_none(project):
    project.install(
        """
        import io, pathlib
        class Remote(Input):
            def location(self): return "remote"
            def list(self, part): yield Entry("remote://a", size=4)
            def open(self, uri, entry): return io.BytesIO(b"rain")
        class ByPath(ExtractionMethod):
            reads_content = True
            def extract(self, asset, facets):
                with asset.as_file() as path:
                    return {"text": pathlib.Path(path).read_text()}
        """,
        inputs={"remote": "Remote"},
        extraction_methods={"by_path": "ByPath"},
    )
    workflows = {"main": {"facets": {"extraction_methods": ["by_path"]}}}
    inputs = [{"name": "remote", "workflow": "main"}]
    project.write("scanner.yml", {"workflows": workflows, "inputs": inputs})
    project.run()
    assert project.assets()["a"]["properties"] == {"text": "rain"}


PIECES = ["a", "/", ".*", "[^/]+", "(b)?", "(?!.*b)", "(?=a/b)", "|", "(?>.*b|a)", ".*+", r"\b"]


@given(
    st.lists(st.sampled_from(PIECES), max_size=4),
    st.lists(st.text("ab/", max_size=6), min_size=2, max_size=8),
)
def test_a_pattern_for_folders_finds_what_it_would_in_the_whole_uri(pieces, subjects):
    pattern = re.compile(f"(?P<first>.?){''.join(pieces)}/")
    method = Regex(regex=pattern)
    for subject in sorted(subjects):
        found = pattern.search(subject)
        expected = found and found.groupdict("")
        assert method.extract(SimpleNamespace(subject=subject), {}) == expected
