import json
import math
import os
import subprocess
import sys
from pathlib import Path

import pystac
import pytest
from pystac_client import Client


def ids(server, **search):
    return [
        item["id"] for item in Client.open(server.url + "stac").search(**search).items_as_dicts()
    ]


def surveyed(sites, sensors=("lidar", "radar"), years=range(2000, 2020)):
    return [f"surveys.{a}.{b}.{c}" for a in sites.split() for b in sensors for c in years]


@pytest.mark.parametrize("method", ["GET", "POST"])
@pytest.mark.parametrize(
    ("search", "expected"),
    [
        ({}, surveyed("exeter fiji oslo")),
        ({"bbox": [-10, 40, 5, 70]}, surveyed("exeter")),
        ({"bbox": [170, -30, -170, 0]}, surveyed("fiji")),
        ({"bbox": [-179, -30, -100, -170, 0, 100]}, surveyed("fiji")),
        ({"bbox": [-179, -30, 50, -170, 0, 100]}, []),
        ({"bbox": [-170, -30, 170, 0]}, []),
        (
            {"datetime": "2003-06-01T00:00:00Z/2004"},
            surveyed("exeter fiji oslo", years=[2003, 2004]),
        ),
        ({"filter": "site = 'oslo' AND year >= 2019"}, surveyed("oslo", years=[2019])),
        (
            {"filter": {"op": "=", "args": [{"property": "properties.sensor"}, "radar"]}},
            surveyed("exeter fiji oslo", ["radar"]),
        ),
        ({"filter": "eo:cloud_cover < 10"}, []),
        ({"ids": ["surveys.oslo.radar.2001", "x"]}, ["surveys.oslo.radar.2001"]),
        ({"collections": ["other"]}, []),
        (  # Its box holds Oslo too, but the line does not go there.
            {"intersects": {"type": "LineString", "coordinates": [[-3.5, 50.5], [60, 61]]}},
            surveyed("exeter"),
        ),
        (
            {"sortby": ["-properties.datetime", "sensor"], "filter": "site = 'fiji'"},
            [id for year in range(2019, 1999, -1) for id in surveyed("fiji", years=[year])],
        ),
    ],
)
def test_pystac_client_pages_through_what_matches_exactly_once(surveys, method, search, expected):
    assert ids(surveys, method=method, limit=17, **search) == expected


def test_an_outline_may_be_as_detailed_as_a_coast(surveys):
    ring = [[10 + math.cos(n / 1000), 60 + math.sin(n / 1000)] for n in range(6283)]
    outline = {"type": "Polygon", "coordinates": [[*ring, ring[0]]]}
    assert ids(surveys, intersects=outline, limit=30) == surveyed("oslo")


def test_a_parameter_that_would_not_narrow_the_search_is_refused(surveys):
    for name, response in {
        "query": surveys.post("stac/search", json={"query": {"site": {"eq": "oslo"}}}),
        "collection": surveys.get("stac/search?collection=other"),
        "site": surveys.get("stac/collections/surveys/items?site=oslo"),
        "ids": surveys.get("stac/collections/surveys/items?ids=x"),
    }.items():
        assert response.status_code == 400
        assert f"no parameter '{name}'" in response.json()["description"]
    assert surveys.get("stac/search?f=json&fields=id").ok


def test_items_and_collections_are_valid_stac(surveys):
    collection = surveys.get("stac/collections").json()["collections"][0]
    page = surveys.get("stac/collections/surveys/items?bbox=170,-30,180,0&limit=1").json()
    (item,) = page["features"]
    pystac.validation.validate_dict(collection)
    pystac.validation.validate_dict(item)
    assert page["numberMatched"] == 40
    assert next(iter(item["assets"].values()))["href"].startswith("file:///archive/fiji_lidar_2000")
    assert surveys.get(f"stac/collections/surveys/items/{item['id']}").json() == item
    assert surveys.get("stac/collections/surveys/items/none").status_code == 404
    assert surveys.get("stac/collections/none/items").status_code == 404


def test_queryables_name_the_facets(surveys):
    for path in ("stac/queryables", "stac/collections/surveys/queryables"):
        properties = surveys.get(path).json()["properties"]
        assert properties["sensor"] == {"type": "string", "enum": ["lidar", "radar"]}


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ({"filter": "stie = 'oslo'"}, "Did you mean 'site'"),
        ({"filter": "site = "}, "not valid CQL2"),
        ({"filter": "{", "filter-lang": "cql2-json"}, "not CQL2 JSON"),
        ({"sortby": "yaer"}, "Did you mean 'year'?"),
        ({"bbox": "0,10,1,5"}, "latitude"),
        ({"bbox": "nan,0,1,5"}, "box"),
        ({"datetime": "yesterday"}, "RFC3339"),
        ({"limit": "0"}, "limit"),
        ({"token": "é"}, "page token"),
        ({"intersects": "{"}, "not GeoJSON"),
        ({"intersects": '{"type": "Point"}'}, "coordinates"),
        ({"ids": "x" * 40_000}, "limit of 32,000 bytes"),
    ],
)
def test_a_bad_query_gets_a_400_that_names_the_cause(surveys, query, cause):
    response = surveys.get("stac/search", params=query)
    assert response.status_code == 400
    assert cause in response.json()["description"]


@pytest.mark.parametrize("body", [[1], "x", {"ids": ["\ud800"]}, {"sortby": [{"field": "-"}]}])
def test_a_bad_body_gets_a_400(surveys, body):
    assert surveys.post("stac/search", json=body).status_code == 400


def test_a_huge_body_is_refused(surveys):
    response = surveys.post("stac/search", json={"ids": ["x" * 1_000_000]})
    assert response.status_code == 413
    assert "limit of 1,000,000 bytes" in response.json()["description"]


def test_search_goes_by_the_times_and_shapes_that_items_show(project, serve):
    corner = {"type": "Polygon", "coordinates": [[[0, 0], [10, 0], [0, 10], [0, 0]]]}
    files = {
        "timed/a": {"datetime": "2001", "bbox": [0, 0, 10, 10], "geometry": corner},
        "timed/fx": {"bbox": [0, 0, 10, 10]},
        "timed/flight": {"datetime": "1990-06", "start_datetime": "1990", "end_datetime": "1990"},
        "timed/run": {"start_datetime": "1991", "end_datetime": "1992"},
        "untimed/b": {},
    }
    for name, facets in files.items():
        os.utime(project.write(f"data/{name}", json.dumps(facets)), (0, 1.5e9))  # July 2017
    keys = ["datetime", "start_datetime", "end_datetime", "bbox", "geometry"]
    step = {"name": "json_extract", "inputs": {"extraction_keys": keys}}
    project.configure(
        workflows={
            name: {
                "datasets": [str(project.folder / "data" / name)],
                "facets": {"extraction_methods": [step]},
            }
            for name in ("timed", "untimed")
        }
    )
    project.run()
    with serve(project.folder) as server:
        for search, expected in [
            ({"datetime": "2001"}, ["a", "fx"]),
            ({"datetime": "2017"}, ["b"]),
            ({"bbox": [1, 1, 2, 2]}, ["a", "fx"]),
            ({"bbox": [8, 8, 9, 9]}, ["fx"]),
            ({"filter": "datetime = TIMESTAMP('1990-06-01T00:00:00Z')"}, ["flight"]),
            ({"filter": "NOT datetime < DATE('1990-03-01')"}, ["a", "flight", "run"]),
        ]:
            assert [id.split(".")[1] for id in ids(server, **search)] == expected


def test_paging_gives_each_item_once_while_a_scan_writes(project, serve):
    def listed(numbers):
        project.write("listing.txt", "\n".join(f"/archive/{n:05}" for n in numbers))

    project.configure(source={"name": "text_file", "path": "listing.txt"}, workers=1)
    listed(range(0, 20_000, 16))
    project.run()
    before = set(project.records("items"))
    with serve(project.folder) as server:
        page = server.get("stac/search?limit=5000").json()
        assert page["numberReturned"] == 1000
        listed(range(0, 20_000, 2))
        seen = [item["id"] for item in page["features"]]
        with project.start("run", "scanner.yml", stderr=subprocess.DEVNULL) as scan:
            while scan.poll() is None:
                assert server.get("stac/search").json()["numberMatched"] >= len(before)
        assert scan.returncode == 0
        while links := [link["href"] for link in page["links"] if link["rel"] == "next"]:
            page = server.get(links[0].removeprefix(server.url)).json()
            seen += [item["id"] for item in page["features"]]
    assert page["numberMatched"] == 10_000
    assert len(seen) == len(set(seen))
    assert before < set(seen)


@pytest.mark.services
def test_stac_api_validator_passes_the_declared_classes(surveys, programs):
    environment, uv = programs / "web-validator", [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--allow-existing", "-p", sys.executable, environment], check=True)
    install = [*uv, "pip", "install", "-p", environment, "stac-api-validator==0.6.8"]
    subprocess.run(install, check=True)
    options = {
        "root_url": surveys.url + "stac/",
        "ccs_to_validate": [
            *("core", "collections", "features", "features#filter"),
            *("item-search", "item-search#filter", "item-search#sort"),
        ],
        "collection": "surveys",
        "geometry": json.dumps({"type": "Point", "coordinates": [10.5, 59.5]}),
    }
    script = Path(__file__).with_name("offline_validator.py")
    command = [environment / "bin/python", script, json.dumps(options)]
    report = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=300).stdout
    assert json.loads(report.splitlines()[-1])["errors"] == []


@pytest.mark.parametrize("way", ["base_uri", "public_urls"])
def test_the_api_has_the_catalogues_own_name_and_escaped_addresses(project, serve, way):
    url = "https://data.example.org/pub"
    for name in ("100%.txt", "a#1.nc", "b?x.nc", "c%20d.txt"):
        project.write(f"data/{name}")
    source = {"base_uri": url} if way == "base_uri" else {}
    config = {} if source else {"public_urls": {str(project.folder / "data"): url}}
    root = {"id": "centre", "title": "A centre", "description": "Its data."}
    licence = {"rel": "license", "href": "https://example.org/licence"}
    workflow = {"collection": {"id": "main", "links": [licence]}}
    project.configure(workflow, source, outputs=[{"name": "stac", "path": "out"} | root], **config)
    project.run()
    with serve(project.folder, "scanner.yml") as server:
        assert root.items() <= server.get("stac/").json().items()
        assert licence in server.get("stac/collections/main").json()["links"]
        assert server.get(f"stac/previews/{'0' * 40}.png").status_code == 404
        items = server.get("stac/search").json()["features"]
    assert sorted(each["assets"]["data"]["href"] for each in items) == [
        f"{url}/{name}" for name in ("100%25.txt", "a%231.nc", "b%3Fx.nc", "c%2520d.txt")
    ]
