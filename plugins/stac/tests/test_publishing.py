"""What a data centre needs of its items: stable keys, extensions, links, and nothing private."""

import json
from urllib.parse import unquote, urlsplit

import pystac
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scanner_core import run
from scanner_stac import stac_collection, stac_item

TIME = {"datetime": "2020-01-01T00:00:00Z"}
STAC = {"name": "stac", "path": "out"}


def asset(location, **facets):
    name = location.rpartition("/")[2]
    return {"location": location, "filename": name, "categories": ["data"], "properties": facets}


def item(facets, *assets, id="c.s1"):
    body = {"collection_id": "c", "properties": TIME | facets}
    made = stac_item(id, body, assets or [asset("/d/a.nc", **facets)], None)
    made["links"].append({"rel": "collection", "href": "collection.json"})
    return made


def keys(*locations, id="c.s1"):
    assets = item({}, *map(asset, locations), id=id)["assets"]
    return {each["href"]: key for key, each in assets.items()}


def extensions(stac):
    return {url.split("/")[3] for url in stac["stac_extensions"]}


def written(project):
    files = (project.folder / "out").glob("*/items/*.json")
    return {file.stem: json.loads(file.read_bytes()) for file in files}


PATHS = st.builds(
    "/d/s1/{}{}{}".format,
    st.sampled_from(["", "raw/", "raw/x/"]),
    st.sampled_from(["", "s1_", "s1-", "s1", "s1_s1_"]),
    st.sampled_from(["B1.tif", "B2.tif", "B1.xml"]),
)


@settings(max_examples=50)
@given(st.lists(PATHS, min_size=2, unique=True))
def test_an_assets_key_is_the_same_alone_as_among_others(paths):
    assert keys(*paths) == {path: keys(path)[path] for path in paths}


def test_keys_recur_from_item_to_item_and_survive_a_new_address():
    for scene, root in (("s1", "/d"), ("s2", "https://host/pub")):
        found = keys(f"{root}/{scene}/{scene}_B4.TIF", f"{root}/{scene}/qa/m.xml", id=f"c.{scene}")
        assert list(found.values()) == ["data_B4.TIF", "qa/m.xml"]
    assert keys("/d/a b.nc", id=f"c.a_b.nc.{'0' * 32}") == {"file:///d/a%20b.nc": "data"}


@pytest.mark.parametrize(
    ("location", "key"),
    [
        ("/d/2020/01/31/mean.nc", "2020/01/31/mean.nc"),
        ("/d/run_2020/out/s1.nc", "run_2020/out/data.nc"),
        ("/d/2020/01/31/mean_20200131.nc", "mean_20200131.nc"),
        ("/d/2020/s1/mean.nc", "mean.nc"),
    ],
)
def test_a_key_has_the_dated_folders_that_the_name_does_not_repeat(location, key):
    assert list(item({}, asset(location, **TIME))["assets"]) == [key]


@pytest.mark.parametrize("output", [STAC, {"name": "stac_geoparquet", "path": "items.parquet"}])
def test_files_that_would_share_a_key_fail_until_a_rule_tells_them_apart(project, output):
    project.write("data/a/x.nc"), project.write("data/b/x.nc")
    workflow = {"facets": {"defaults": {"set": "s1"}, "aggregation_facets": ["set"]}}
    project.configure(workflow, outputs=[output])
    for _ in range(2):
        said = project.scanner("run", "scanner.yml", status=1).stderr
    said += project.scanner("failures", "scanner.yml").stdout
    assert "b/x.nc would share the asset key 'x.nc'" in " ".join(said.split())
    workflow["assets"] = [{"regex": r"/(?P<part>\w)/x", "key": "$part"}]
    project.configure(workflow, outputs=[output])
    project.scanner("run", "scanner.yml")


def test_the_keys_of_files_that_clash_depend_on_no_third_file_and_no_order():
    pair = "/d/a/x.nc", "/d/b/x.nc"
    assert keys(*pair) == {each: f"x.nc@{each}" for each in pair}
    assert keys("/e/y.nc", *pair[::-1]) == keys(*pair) | {"/e/y.nc": "y.nc"}


def test_a_file_and_its_links_are_one_asset_under_the_name_that_people_cite():
    real = asset("/d/s1/files/d2020/x.nc")
    cited, moving, current, named = (
        asset(f"/d/s1/{name}") | {"link_target": real["location"]}
        for name in ("v2020/x.nc", "latest/x.nc", "v2020/z.nc", "red.nc")
    )

    def hrefs(*assets):
        return [each["href"] for each in item({}, *assets)["assets"].values()]

    assert hrefs(real, moving, cited, current) == hrefs(moving, cited) == ["/d/s1/v2020/x.nc"]
    assert hrefs(moving, real) == [real["location"]]
    assert hrefs(moving) == [moving["location"]]
    assert len(hrefs(real | {"asset_key": "raw"}, named | {"asset_key": "red"})) == 2


@pytest.mark.parametrize(
    ("start", "end", "instant"),
    [
        ("2020-01-01T10:00:00Z", "2020-01-01T10:00:25Z", "2020-01-01T10:00:12Z"),
        ("0000-12-31T23:30:00Z", "0001-01-01T00:29:59Z", "0001-01-01T00:00:00Z"),
        ("2020-01-01T00:00:00Z", "2020-01-01T23:59:59Z", None),
        ("2020-01-01T23:30:00Z", "2021-01-02T00:30:00Z", None),
    ],
)
def test_only_a_short_range_has_a_datetime(start, end, instant):
    facets = {"datetime": None, "start_datetime": start, "end_datetime": end}
    assert item(facets)["properties"]["datetime"] == instant


def test_the_facet_assets_adds_assets_but_never_replaces_a_file(validate):
    reference = {"href": "https://example.org/r.json", "roles": ["reference"]}
    made = validate(item({"assets": {"reference": reference}}))
    assert (list(made["assets"]), made["assets"]["reference"]) == (["a.nc", "reference"], reference)
    assert "assets" not in made["assets"]["a.nc"]
    for facet in ({"a.nc": reference}, {"other": {"title": "No href"}}, "text"):
        made = item({"assets": facet})
        assert [each["href"] for each in made["assets"].values()] == ["/d/a.nc"]
        assert made["properties"]["scanner:assets"] == facet


def test_eo_bands_declare_the_version_of_the_extension_that_has_them(validate):
    bands = {"eo:bands": [{"name": "B02", "common_name": "blue", "center_wavelength": 0.49}]}
    made = validate(item(bands | {"eo:cloud_cover": 3}))
    assert made["stac_extensions"] == ["https://stac-extensions.github.io/eo/v1.1.0/schema.json"]
    assert made["assets"]["a.nc"]["eo:bands"] == bands["eo:bands"]
    made = item(bands | {"eo:common_name": "red"})
    assert made["stac_extensions"] == ["https://stac-extensions.github.io/eo/v2.0.0/schema.json"]
    assert "scanner:eo:bands" in made["assets"]["a.nc"]


def test_with_a_url_the_catalogue_and_its_collections_link_to_themselves(project):
    project.write("data/a.nc")
    assets = {"a": {"roles": ["data"], "gsd": 30}}
    outputs = [STAC | {"url": "https://example.org/stac/"}]
    project.configure({"collection": {"id": "c", "item_assets": assets}}, outputs=outputs)
    project.run()
    for name in ("catalog.json", "c/collection.json"):
        found = json.loads((project.folder / "out" / name).read_text())
        [href] = [link["href"] for link in found["links"] if link["rel"] == "self"]
        assert href == f"https://example.org/stac/{name}"
    assert found["item_assets"] == assets


def test_extensions_are_declared_wherever_their_fields_are(validate):
    facets = {"view:sun_azimuth": 10.5, "sat:orbit_state": "ascending", "sci:doi": "10.5066/x#1"}
    band = asset("/d/b.tif", bands=[{"scale": 2, "offset": 1}], **{"eo:common_name": "red"})
    made = validate(item(facets | {"sar:polarizations": ["VV"]}, band))
    assert extensions(made) == {"view", "sat", "scientific", "sar", "eo", "raster"}
    assert made["assets"]["b.tif"]["bands"] == [
        {"raster:scale": 2, "raster:offset": 1, "eo:common_name": "red"}
    ]
    assert made["links"][0]["href"] == "https://doi.org/10.5066/x%231"


def test_a_value_that_an_extension_refuses_is_kept_under_another_name():
    made = item({"eo:cloud_cover": "54.65", "sat:orbit_state": "ASC", "view:nothing": 1})
    assert extensions(made) == set()
    assert made["properties"]["scanner:eo:cloud_cover"] == "54.65"


def test_the_box_is_exactly_the_bounds_of_the_footprint():
    ring = [[0, 1], [1, 0], [2, 1], [1, 1.999], [0, 1]]
    geometry = {"type": "Polygon", "coordinates": [ring]}
    body = {"collection_id": "c", "properties": TIME, "bbox": [0, 0, 2, 2], "geometry": geometry}
    assert stac_item("i", body, [], None)["geometry"]["coordinates"] == [
        [*ring[:3], [1, 2], [0, 1]]
    ]


def test_cmip6_and_alternate_addresses():
    facets = {
        "mip_era": "CMIP6",
        "activity_id": "ScenarioMIP AerChemMIP",
        "sub_experiment_id": "none",
    }
    made = item(facets | {"alternate": {"s3": "s3://b/a.nc"}})
    assert extensions(made) == {"cmip6", "alternate-assets"}
    assert made["properties"]["cmip6:activity_id"] == "ScenarioMIP"
    assert "cmip6:sub_experiment_id" not in made["properties"]
    assert made["assets"]["a.nc"]["alternate"] == {"s3": {"href": "s3://b/a.nc"}}
    assert "alternate" not in made["properties"]


def test_a_collection_keeps_its_own_links_assets_and_extensions(validate):
    own = {
        "links": [{"rel": "license", "href": "https://example.org/licence"}],
        "assets": {"guide": {"href": "https://example.org/guide.pdf"}},
        "item_assets": {"red": {"roles": ["data"], "eo:common_name": "red"}},
        "providers": [{"name": "A centre", "roles": ["host"]}],
    }
    summaries = {"eo:cloud_cover": {"minimum": 0, "maximum": 54.65}}
    file = "https://stac-extensions.github.io/file/v2.0.0/schema.json"
    made = validate(stac_collection("c", own | {"summaries": summaries, "stac_extensions": [file]}))
    assert {name: made[name] for name in own} == own
    assert (made["summaries"], extensions(made)) == (summaries, {"eo", "file"})


@pytest.mark.parametrize(
    "text",
    ["/home/me/run.nc", "ncks -O /scratch/a/b.nc", "in=/glade/p/x", "host:/work/a", r"C:\Users\me"],
)
def test_an_attribute_that_holds_a_path_is_left_out(text):
    assert "source_file" not in json.dumps(item({"source_file": ["x", text]}))
    assert "source_file" not in json.dumps(item({}, asset("/d/a.nc", source_file=text)))


@pytest.mark.parametrize(
    "text", ["https://example.org/a/b", "kg /m2/s", "10.5194/gmd/9", "1/2/2020", "land/ice/sea"]
)
def test_text_with_slashes_that_is_no_path_stays(text):
    assert item({"note": text})["properties"]["note"] == text


def test_values_of_one_file_stay_on_its_asset():
    sums = ["a" * 32, "b" * 32]
    assets = [asset(f"/d/{each}", checksum=each, pid=each) for each in sums]
    made = item({"checksum": sums, "pid": sums}, *assets)
    assert made["properties"].keys() == {"datetime", "start_datetime", "end_datetime"}
    assert [each["pid"] for each in made["assets"].values()] == sums


def test_outputs_take_include_and_exclude(archive):
    archive.put("a", set="a", history="made", model="m", note_1="x", datetime="2020")
    files = [{"name": n, "path": f"a.{n}", "exclude": ["note_*"]} for n in ("csv", "json_lines")]
    only = STAC | {"path": "only", "include": ["history"]}
    archive.publish_to(STAC | {"exclude": ["note_*"]}, only, *files)
    archive.run()
    for path, wanted in {
        "out/main/items/main.a.json": {"model"},
        "only/main/items/main.a.json": {"history"},
        "a.csv": {"history", "model"},
        "a.json_lines": {"history", "model"},
    }.items():
        text = (archive.folder / path).read_text()
        assert {name for name in ("history", "model", "note_1") if name in text} == wanted


def test_versions_link_to_each_other_and_follow_a_new_one(project, validate):
    facets = {
        "extraction_methods": [{"name": "regex", "inputs": {"regex": r"/(?P<version>v\d+)/a$"}}],
        "aggregation_facets": ["version"],
    }
    workflow = {"facets": facets, "aggregator": {"name": "items", "version_facet": "version"}}
    config = project.configure(workflow, outputs=[STAC], workers=1)
    for version in ("v1", "v2", "v10"):
        project.write(f"data/{version}/a")
        run(config)
    found = {
        id: (
            validate(each)["properties"]["deprecated"],
            {link["rel"]: link["href"] for link in each["links"] if "version" in link["rel"]},
        )
        for id, each in written(project).items()
    }
    v1, v2, v10 = (f"./main.{each}.json" for each in ("v1", "v2", "v10"))
    assert found == {
        "main.v1": (True, {"successor-version": v2, "latest-version": v10}),
        "main.v2": (
            True,
            {"predecessor-version": v1, "successor-version": v10, "latest-version": v10},
        ),
        "main.v10": (False, {"predecessor-version": v2}),
    }


@pytest.mark.parametrize("way", ["base_uri", "public_urls"])
def test_each_href_under_a_web_address_names_its_file(project, way):
    names, url = ["100%.txt", "a#1.nc", "b?x.nc", "c%20d.txt"], "https://data.example.org/pub"
    for name in names:
        project.write(f"data/{name}")
    source = {"base_uri": url} if way == "base_uri" else {}
    config = {} if source else {"public_urls": {str(project.folder / "data"): url}}
    table = {"name": "csv", "path": "a.csv", "namespace": "assets", "columns": ["href"]}
    run(project.configure({}, source, outputs=[STAC, table], workers=1, **config))
    hrefs = sorted(each["assets"]["data"]["href"] for each in written(project).values())
    assert [unquote(urlsplit(href).path) for href in hrefs] == [f"/pub/{name}" for name in names]
    assert hrefs[0] == f"{url}/100%25.txt"
    assert (project.folder / "a.csv").read_text().split() == ["href", *hrefs]


@pytest.mark.realdata
@pytest.mark.filterwarnings("ignore")
def test_with_no_config_odc_loads_landsat_bands_by_name(project, real_data, validate):
    import odc.stac
    import rasterio

    source = {"path": str(real_data / "landsat"), "workflow": "default"}
    run(project.configure(source=source, outputs=[STAC], workers=1))
    (scene,) = map(validate, written(project).values())
    assert type(scene["properties"]["eo:cloud_cover"]) is float
    loaded = odc.stac.load([pystac.Item.from_dict(scene)], bands=["red", "nir08"])
    for name, band in (("red", "B4"), ("nir08", "B5")):
        with rasterio.open(next((real_data / "landsat").glob(f"*_{band}.TIF"))) as image:
            assert (loaded[name].values[0] == image.read(1)).all()
