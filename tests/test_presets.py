import re

import pytest

CMIP6 = "CMIP/MOHC/UKESM1-0-LL/historical/r1i1p1f2/Amon/tas/gn"
NAME = "tas_Amon_UKESM1-0-LL_historical_r1i1p1f2_gn"
CMIP5 = "output1/MOHC/HadGEM2-ES/rcp85/mon/atmos"
CORDEX = "EUR-11/SMHI/ICHEC-EC-EARTH/rcp85/r12i1p1/SMHI-RCA4/v1/day/tas"


def scan(project, *uris, workflow="default", status=0):
    project.write("listing.txt", "\n".join(uris))
    arguments = "scan", "-q", "--listing", "listing.txt", "--workflow", workflow
    assert project.summary(*arguments, status=status)["opened"] == 0
    return project.records("items")


def latest(items):
    return {body["properties"]["version"]: body["properties"]["latest"] for body in items.values()}


@pytest.mark.parametrize("root", ["", "/a/v2/latest/CMIP6", "s3://bucket/x"])
@pytest.mark.parametrize("workflow", ["default", "cmip6"])
def test_cmip6_gives_one_item_under_any_root(project, root, workflow):
    stamps = "185001-194912", "195001-201412"
    uris = [f"{root}/{CMIP6}/v20190406/{NAME}_{each}.nc" for each in stamps]
    ((id, item),) = scan(project, *uris, workflow=workflow).items()
    assert id == f"cmip6.{CMIP6.replace('/', '.')}.v20190406"
    assert item["properties"]["start_datetime"] == "1850-01-01T00:00:00Z"
    assert item["properties"]["end_datetime"] == "2014-12-31T23:59:59Z"


@pytest.mark.parametrize(
    ("stamp", "start", "end"),
    [
        ("_199001-201012-clim", "1990-01-01T00:00:00Z", "2010-12-31T23:59:59Z"),
        ("_185002", "1850-02-01T00:00:00Z", "1850-02-28T23:59:59Z"),
        ("_0001-0100", "0001-01-01T00:00:00Z", "0100-12-31T23:59:59Z"),
        ("_229902010130-229902302230", "2299-02-01T01:30:00Z", "2299-02-28T22:30:59Z"),
        ("", None, None),
    ],
)
def test_a_name_gives_the_times_that_it_has(project, stamp, start, end):
    (item,) = scan(project, f"/{CMIP6}/v1/{NAME}{stamp}.nc").values()
    assert [item["properties"].get(f"{n}_datetime") for n in ("start", "end")] == [start, end]


def test_a_backwards_range_is_a_failure_that_keeps_its_item(project):
    (item,) = scan(project, f"/{CMIP6}/v1/{NAME}_2000-1990.nc", status=1).values()
    assert item["properties"]["source_id"] == "UKESM1-0-LL"
    assert "start_datetime" not in item["properties"]
    assert re.search("2000-01-01.*1990-12-31", project.failures()[0].reason)


def test_versions_are_apart_and_latest_follows_them(project):
    folders = ["v2", "v10", "files/d20190101", "v20190101"]
    uris = [f"/{CMIP6}/{each}/{NAME}_1850.nc" for each in folders]
    assert latest(scan(project, *uris[:2])) == {"v2": False, "v10": True}
    assert latest(scan(project, *uris)) == {
        "v2": False,
        "v10": False,
        "v20190101": True,
    }
    assert latest(scan(project, uris[0])) == {"v2": True}


@pytest.mark.parametrize(
    ("folders", "version"),
    [
        ("Amon/r1i1p1/v20111128/tas", "v20111128"),
        ("Amon/r1i1p1/tas/v20111128", "v20111128"),
        ("Amon/r1i1p1/latest/tas", "latest"),
        ("r1i1p1/v1/tas", "v1"),
        ("Amon/r1i1p1", ""),
    ],
)
def test_cmip5_is_read_in_each_archives_layout(project, folders, version):
    (id,) = scan(project, f"/x/{CMIP5}/{folders}/tas_Amon_HadGEM2-ES_rcp85_r1i1p1_2005-2030.nc")
    assert id.startswith(f"cmip5.{CMIP5.replace('/', '.')}.Amon.r1i1p1.tas.{version}")


@pytest.mark.parametrize("version", ["v20131026", ""])
def test_cordex_tells_the_datasets_version_from_the_models(project, version):
    name = "tas_EUR-11_ICHEC-EC-EARTH_rcp85_r12i1p1_SMHI-RCA4_v1_day_20060101-20101231.nc"
    (item,) = scan(project, f"/{CORDEX}/{version}/{name}".replace("//", "/")).values()
    facets = item["properties"]
    assert (facets["institute"], facets["rcm_version"], facets["version"]) == (
        "SMHI",
        "v1",
        version,
    )


def test_a_readme_joins_its_dataset_and_dot_files_are_hidden(project):
    for name in ("README", ".DS_Store", f"{NAME}_1850.nc.md5"):
        project.write(f".cache/{CMIP6}/v1/{name}")
    project.scanner("scan", ".cache", "--workflow", "cmip6")
    assert [item["asset_count"] for item in project.records("items").values()] == [2]


def test_a_reprocessed_sentinel_product_is_the_latest(project):
    s2 = "/S2A_MSIL1C_20170114T191501_{}_R027_T{}_{}T191458.zip"
    s5 = "/S5P_OFFL_L2__CH4____20200303T013547_20200303T031717_12367_{}_20200306T053811.nc"
    items = scan(
        project,
        s2.format("N0204", "01CDQ", "20170114"),
        s2.format("N0500", "01CDQ", "20230101"),
        s2.format("N0205", "02CDQ", "20170114"),
        s5.format("01_010302"),
        s5.format("03_020400"),
    )
    assert sorted(version[:9] for version, is_it in latest(items).items() if is_it) == [
        "03_020400",
        "N0205",
        "N0500",
    ]
