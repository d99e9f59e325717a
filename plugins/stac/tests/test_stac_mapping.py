import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from scanner_stac import stac_collection, stac_item

DAY = {"start_datetime": "2020-01-01T00:00:00Z", "end_datetime": "2020-01-01T23:59:59Z"}
RANGE = ["1850-01-01T00:00:00Z", "2300-12-31T23:59:59Z"]


def asset(location="/data/a.nc", categories=("data",), fields=None, **facets):
    body = {"location": location, "filename": location.rpartition("/")[2], "properties": facets}
    return body | {"categories": list(categories)} | (fields or {})


def item(facets, *assets, collection=None, **fields):
    body = {"collection_id": "c", "properties": facets} | fields
    made = stac_item("c.i", body, assets or [asset(**facets)], collection)
    return made | {"links": [{"rel": "collection", "href": "collection.json"}]}


@pytest.mark.parametrize(
    ("collection", "fields", "source", "start"),
    [
        ({"extent": {"temporal": {"interval": [RANGE]}}}, {}, "collection", RANGE[0]),
        ({"extent": {}}, {"modified_time": RANGE[1]}, "modified_time", RANGE[1]),
        (None, {}, "none", "1970-01-01T00:00:00Z"),
    ],
)
def test_an_item_with_no_time_borrows_one_and_says_so(validate, collection, fields, source, start):
    properties = validate(item({}, asset(fields=fields), collection=collection))["properties"]
    assert (properties["scanner:time_source"], properties["start_datetime"]) == (source, start)


def test_a_range_has_no_datetime_and_an_instant_has_one(validate):
    assert validate(item(DAY))["properties"] == {"datetime": None} | DAY
    assert validate(item({"datetime": RANGE[0]}))["properties"]["datetime"] == RANGE[0]


def test_a_box_across_the_antimeridian_has_a_split_geometry(validate):
    made = validate(item(DAY, bbox=[170, -5, -170, 5]))
    assert made["bbox"] == [170, -5, -170, 5]
    assert [ring[0][0][0] for ring in made["geometry"]["coordinates"]] == [170, -180]


@pytest.mark.parametrize(
    ("location", "href"),
    [
        ("/data/é/a+b.nc", "/data/é/a+b.nc"),
        ("/data/a b#1%.nc", "file:///data/a%20b%231%25.nc"),
        ("/data/\ufffdE9.nc", "file:///data/%E9.nc"),
        ("https://host/a b%20c.nc?x=1", "https://host/a%20b%20c.nc?x=1"),
        ("s3://bucket/a b.nc", "s3://bucket/a b.nc"),
    ],
)
def test_an_href_leads_to_the_file(location, href):
    assert item(DAY, asset(location))["assets"].popitem()[1]["href"] == href


def test_every_asset_has_a_key_and_the_facets_that_its_item_lacks(validate):
    md5 = "A0" * 16
    assets = [
        asset(
            "/1/a.nc", fields={"size": 3}, model="m", run=1, checksum=md5, media_type="x/y", **DAY
        ),
        asset("/2/a.nc", ["data-2"]),
        asset("/3/a.nc"),
        asset("/README", ["metadata"]),
    ]
    made = validate(item({"model": "m", "run": [1, 2]} | DAY, *assets))["assets"]
    assert list(made) == ["1/a.nc", "2/a.nc", "3/a.nc", "README"]
    assert made["1/a.nc"] == {
        "href": "/1/a.nc",
        "title": "a.nc",
        "type": "x/y",
        "roles": ["data"],
        "run": 1,
        "checksum": md5,
        "file:size": 3,
        "file:checksum": f"d50110{md5.lower()}",
    }


def test_a_raster_gets_the_projection_extension_and_bands(validate):
    bands = [{"index": 1, "data_type": "uint16", "nodata": "nan"}]
    transform = dict(zip("abcdef", (10, 0, 5, 0, -10, 7), strict=True))
    shape = {"width": 20, "height": 10}
    made = validate(
        item({"crs": "EPSG:32631", "shape": shape, "transform": transform, "bands": bands})
    )
    assert made["properties"]["proj:code"] == "EPSG:32631"
    assert made["properties"]["proj:shape"] == [10, 20]
    assert made["properties"]["proj:transform"] == [10, 0, 5, 0, -10, 7]
    assert made["assets"]["a.nc"]["bands"] == bands


def test_only_wkt_2_is_given_as_such():
    for wkt, is_given in (('PROJCRS["x"]', True), ('PROJCS["x"]', False)):
        assert ("proj:wkt2" in item({"crs": wkt})["properties"]) == is_given


def test_a_collection_names_its_summaries_as_its_items_do_and_declares_extensions(validate):
    summaries = {"license": ["CC BY"], "id": [1], "instruments": ["msi"], "proj:code": ["EPSG:1"]}
    made = validate(stac_collection("c", {"summaries": summaries}))
    assert list(made["summaries"]) == ["scanner:license", "scanner:id", "instruments", "proj:code"]
    assert ["/projection/" in each for each in made["stac_extensions"]] == [True]


def test_netcdf_files_make_one_datacube(validate):
    def file(name):
        variables = [{"name": name, "units": "K", "dimensions": ["time", "lon"]}]
        return asset(variables=variables, dimensions={"time": 1, "lon": 2, "plev": 3})

    made = validate(item(DAY, file("tas"), file("pr"), bbox=[170, 0, -170, 1]))["properties"]
    assert list(made["cube:variables"]) == ["pr", "tas"]
    assert made["cube:variables"]["tas"]["unit"] == "K"
    assert {name: each["extent"] for name, each in made["cube:dimensions"].items()} == {
        "time": list(DAY.values()),
        "lon": [170, 190],
        "plev": [None, None],
    }


def test_a_facet_that_breaks_a_rule_of_stac_is_kept_under_another_name(validate):
    facets = {"license": "CC BY 4.0", "platform": ["a", "b"], "id": "x", "title": "Fine"}
    properties = validate(item(facets | DAY))["properties"]
    assert set(properties) - {"datetime", *DAY} == {
        "scanner:license",
        "scanner:platform",
        "scanner:id",
        "title",
    }


NAMES = st.sampled_from(
    "title description keywords roles license providers platform instruments gsd created "  # noqa: SIM905
    "bands nodata unit statistics data_type name href type links assets item_assets crs shape "
    "transform variables dimensions media_type checksum proj:code proj:shape proj:x "
    "file:size sat:orbit_state view:azimuth sci:doi deprecated latest version rel".split()
)
VALUES = st.recursive(
    st.sampled_from([None, True, 0, 1, 2.5, "", "a b", "int8", "EPSG:1", RANGE[0]]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=40, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(st.dictionaries(NAMES, VALUES, min_size=8))
def test_whatever_the_facets_the_stac_is_valid(validate, facets):
    validate(item(facets))
    validate(item({}, asset(**facets)))
    validate(stac_collection("c", facets | {"summaries": {"a": [1], "b": []}}))


def test_an_assets_own_href_stands_and_a_lone_percent_sign_is_escaped():
    raw = asset("https://h/a#1.nc", fields={"href": "https://h/a%231.nc"})
    made = item(DAY, raw, asset("https://h/100%.txt"))["assets"].values()
    assert [each["href"] for each in made] == ["https://h/a%231.nc", "https://h/100%25.txt"]


def test_an_ongoing_item_says_so_and_its_cube_has_levels_and_steps(validate):
    times = {"start_datetime": RANGE[0], "ongoing": True}
    cube = {"dimensions": {"t": 2, "p": 2, "lon": 3}, "variables": [], "time_dimension": "t"}
    cube |= {"time_step": "P1D", "grid_spacing": {"x": 2, "y": 1, "units": "degrees"}}
    cube["vertical"] = {"name": "p", "units": "hPa", "min": 500, "max": 850, "count": 2}
    made = validate(item(times, asset(**cube, **times), bbox=[0, 0, 4, 4]))["properties"]
    assert (made["ongoing"], made["end_datetime"]) == (True, "9999-12-31T23:59:59Z")
    assert made["cube:dimensions"] == {
        "t": {"type": "temporal", "extent": [RANGE[0], None], "step": "P1D"},
        "p": {"type": "spatial", "axis": "z", "extent": [500, 850], "unit": "hPa"},
        "lon": {"type": "spatial", "axis": "x", "extent": [0, 4], "step": 2},
    }
