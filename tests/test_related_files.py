"""`xml_extract` and `json_extract` on a file that a template names."""

import io
import zipfile

import pytest

from scanner_core import run

KEYS = [{"name": "cloud", "key": "cloud"}]


def scan(project, method="xml_extract", **inputs):
    steps = [
        {"name": "regex", "inputs": {"regex": r"(?P<scene>[^/]+)\.tif$"}},
        {"name": method, "inputs": {"extraction_keys": KEYS, "filter_expr": "tif$"} | inputs},
    ]
    run(project.configure({"facets": {"extraction_methods": steps}}, workers=1))
    return {name: body["properties"].get("cloud") for name, body in project.assets().items()}


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return file.getvalue()


@pytest.mark.parametrize("template", ["../meta/$scene.json", "FOLDER/meta/${stem}.json"])
def test_a_related_file_is_read_and_its_changes_are_noticed(project, template):
    project.write("data/a.tif")
    template = template.replace("FOLDER", str(project.folder))
    for cloud in (5, 50):
        project.write("meta/a.json", f'{{"cloud": {cloud}}}')
        assert scan(project, "json_extract", file=template) == {"a.tif": cloud}


def test_a_member_of_a_zip_is_read(project):
    project.write("data/a.tif")
    project.write("a.zip", zipped({"a.SAFE/MTD_L1C.xml": "<a><cloud>7</cloud></a>", "b": ""}))
    assert scan(project, file="../$scene.zip", member="$scene.SAFE/MTD_*.xml") == {"a.tif": "7"}


@pytest.mark.parametrize(
    ("name", "inputs", "message"),
    [
        ("a", {"file": "none.xml"}, "related file is missing"),
        ("a", {"file": "$other.xml"}, "lacks a facet"),
        ("a", {"file": "../a.zip", "member": "x"}, "has no member 'x'"),
        ("a", {"file": "../a.zip", "member": "*"}, "matches 2 members"),
        ("a", {"file": "../a.zip", "member": "b", "max_size": 99}, "limit of 99 bytes"),
        ("a", {"member": "b"}, "not a sound zip"),
        ("..", {"file": "$scene/a.zip"}, "leads out of the asset's folder"),
    ],
)
def test_a_document_that_cannot_be_had_fails_the_asset(project, name, inputs, message):
    project.write(f"data/{name}.tif"), project.write("a.zip", zipped({"a": "", "b": " " * 100}))
    scan(project, **inputs)
    assert [message in failure.reason for failure in project.failures()] == [True]


def test_a_file_that_may_be_missing_is_read_once_it_is_there(project):
    project.write("data/a.tif")
    assert scan(project, file="../a.xml", missing_ok=True) == {"a.tif": None}
    assert project.failures() == []
    project.write("a.xml", "<a><cloud>1</cloud></a>")
    assert scan(project, file="../a.xml", missing_ok=True) == {"a.tif": "1"}
