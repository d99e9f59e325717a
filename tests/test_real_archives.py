"""CEDA's own descriptions on real listings."""

import pytest

pytestmark = pytest.mark.realdata


def configure(project, real_data, listing, descriptions="descriptions"):
    project.configure(
        source={"name": "text_file", "path": str(real_data / "paths" / listing)},
        item_descriptions={"root_directory": str(real_data / descriptions)},
    )


def test_cmip6_gives_its_items_whatever_the_number_of_workers(project, real_data):
    configure(project, real_data, "cmip6.txt.gz")
    exports = []
    for workers in (1, 2):
        project.catalog.unlink(missing_ok=True)
        summary = project.run("--workers", workers)
        assert (summary["added"], summary["items"], summary["opened"]) == (132_998, 5_794, 0)
        spaces = ("assets", "items", "collections")
        exports.append([project.scanner("export", "--namespace", each).stdout for each in spaces])
    assert hash(tuple(exports[0])) == hash(tuple(exports[1]))
    for facet in ("start_datetime", "end_datetime"):
        assert exports[0][0].count(f'"{facet}"') == 132_998 - 791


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
