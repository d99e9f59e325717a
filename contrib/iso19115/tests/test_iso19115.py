import pytest

from scanner_core import to_time
from scanner_core.testing import run_plugin
from scanner_iso19115 import Iso19115

RECORD = """<?xml version="1.0" encoding="{encoding}"?>
<!-- <other> -->
<MD_Metadata xmlns="http://www.isotc211.org/2005/gmd" xmlns:gco="urn:gco" xmlns:gml="urn:gml">
<fileIdentifier><gco:CharacterString>id-1</gco:CharacterString></fileIdentifier>
<identificationInfo><MD_DataIdentification>
<citation><CI_Citation><title><gco:CharacterString> Gewässer </gco:CharacterString></title>
</CI_Citation></citation>
<extent><EX_Extent>{extent}</EX_Extent></extent>
</MD_DataIdentification></identificationInfo>
<dataQualityInfo><extent><EX_Extent>{source}</EX_Extent></extent></dataQualityInfo>
</MD_Metadata>"""


def nested(path, inside):
    for name in reversed(path.split("/")):
        inside = f"<{name}>{inside}</{name}>"
    return inside


def box(west, south, east, north, included="true"):
    edges = {"westBoundLongitude": west, "eastBoundLongitude": east}
    edges |= {"southBoundLatitude": south, "northBoundLatitude": north, "extentTypeCode": included}
    inside = "".join(f"<{k}><gco:Decimal>{v}</gco:Decimal></{k}>" for k, v in edges.items())
    return nested("geographicElement/EX_GeographicBoundingBox", inside)


def polygon(crs, numbers):
    ring = nested("gml:exterior/gml:LinearRing/gml:posList", numbers)
    shape = f'<polygon><gml:Polygon srsName="{crs}">{ring}</gml:Polygon></polygon>'
    return (
        f"<geographicElement><EX_BoundingPolygon>{shape}</EX_BoundingPolygon></geographicElement>"
    )


def time(inside):
    return nested("temporalElement/EX_TemporalExtent/extent", inside)


def period(begin, end):
    ends = f"<gml:beginPosition>{begin}</gml:beginPosition><gml:endPosition>{end}</gml:endPosition>"
    return time(f"<gml:TimePeriod>{ends}</gml:TimePeriod>")


def record(extent="", encoding="utf-8"):
    return RECORD.format(extent=extent, source=box(0, -80, 1, 80), encoding=encoding).encode(
        encoding
    )


INSTANT = time("<gml:TimeInstant><gml:timePosition>2001-02</gml:timePosition></gml:TimeInstant>")
EXTENTS = {
    "none": ("", None, None, None),
    "union": (
        box(170, 0, 175, 5) + box(-175, 1, -170, 9) + box(0, 0, 1, 50, "false"),
        [170, 0, -170, 9],
        None,
        None,
    ),
    "comma": (box("1,5", 2, 3, 4), [1.5, 2, 3, 4], None, None),
    "urn": (polygon("urn:ogc:def:crs:EPSG::4326", "50 1 50 2 51 2"), [1, 50, 2, 51], None, None),
    "crs84": (
        polygon("urn:ogc:def:crs:OGC:1.3:CRS84", "50 1 50 2 51 2"),
        [50, 1, 51, 2],
        None,
        None,
    ),
    "metres": (polygon("EPSG:27700", "50 1 50 2 51 2"), None, None, None),
    "periods": (
        period(2005, 2006) + period(1990, 1991),
        None,
        "1990-01-01T00:00:00Z",
        "2006-12-31T23:59:59Z",
    ),
    "open": (period("2005-06-07T01:00:00+01:00", "now"), None, "2005-06-07T00:00:00Z", None),
    "zone": (
        period("1995-12-31-05:00", "1995-12-31-05:00"),
        None,
        "1995-12-31T05:00:00Z",
        "1996-01-01T04:59:59Z",
    ),
    "world": (
        polygon("CRS84", "-180 -90 180 -90 180 90 -180 90"),
        [-180, -90, 180, 90],
        None,
        None,
    ),
    "point": (
        nested("geographicElement/EX_BoundingPolygon/polygon/gml:Point/gml:pos", "1 50"),
        [1, 50, 1, 50],
        None,
        None,
    ),
    "instant": (INSTANT, None, "2001-02-01T00:00:00Z", "2001-02-28T23:59:59Z"),
}


def extent_of(body):
    facets = body["properties"]
    return body.get("bbox"), facets.get("start_datetime"), facets.get("end_datetime")


def test_each_kind_of_extent_gives_its_box_and_range(project):
    for name, (extent, *_) in EXTENTS.items():
        project.write(f"data/{name}.xml", record(extent))
    project.scanner("scan", "data")
    found = {name[:-4]: extent_of(body) for name, body in project.assets().items()}
    assert found == {name: row[1:] for name, row in EXTENTS.items()}


def test_a_record_is_read_in_the_encoding_that_it_declares(project):
    for encoding in ("utf-8", "iso-8859-1", "utf-16"):
        project.write(f"data/{encoding}.xml", record(encoding=encoding))
    project.scanner("scan", "data")
    found = [
        (b["properties"]["identifier"], b["properties"]["title"]) for b in project.assets().values()
    ]
    assert found == [("id-1", "Gewässer")] * 3


def test_a_bad_record_fails_and_other_xml_does_not(project):
    project.write("data/cut.xml", record()[:300])
    project.write("data/date.xml", record(period("03/04/2020", 2021) + box(1, 2, 3, 4)))
    project.write(
        "data/entity.xml", record().replace(b"<!--", b'<!DOCTYPE a [<!ENTITY e "x">]><!--')
    )
    project.write("data/other.xml", "<project><MD_Metadata>")
    project.scanner("scan", "data", status=1)
    reasons = {each.uri.rpartition("/")[2]: each.reason for each in project.failures()}
    assert reasons.keys() == {"cut.xml", "date.xml", "entity.xml"}
    assert "03/04/2020" in reasons["date.xml"]
    assert project.assets()["date.xml"]["bbox"] == [1, 2, 3, 4]


def test_other_xml_fails_where_the_step_is_asked_for(project):
    project.write("data/other.xml", "<project/>")
    project.configure({"facets": {"extraction_methods": ["iso19115"]}})
    project.run(status=1)
    assert "not an ISO 19115 record" in project.failures()[0].reason


@pytest.mark.realdata
@pytest.mark.filterwarnings("ignore")
def test_real_records_agree_with_owslib(project, real_data):
    from lxml import etree
    from owslib import iso, iso3, iso_che

    assert project.summary("scan", real_data / "formats/iso19115")["opened"] == 7
    for name, body in project.assets().items():
        reader = {"aus": iso3.MD_Metadata, "iso_c": iso_che.CHE_MD_Metadata}
        read = next((each for n, each in reader.items() if name.startswith(n)), iso.MD_Metadata)
        about = read(etree.parse(body["location"]).getroot()).identification[0]
        edges = [getattr(about.bbox, each, None) for each in ("minx", "miny", "maxx", "maxy")]
        start, end = (getattr(about, f"temporalextent_{n}", None) for n in ("start", "end"))
        assert extent_of(body) == (
            edges[0] and list(map(float, edges)),
            start and to_time(start),
            end and to_time(end, end=True),
        )
        assert body["properties"]["title"] == about.title


@pytest.mark.parametrize("end", ["now", "unknown", ""])
def test_an_open_period_makes_the_range_ongoing(end):
    found = run_plugin(Iso19115(), {"a.xml": record(period(1990, 1991) + period(2005, end))})
    facets = found.facets["a.xml"]
    assert (facets["start_datetime"], facets["ongoing"]) == ("1990-01-01T00:00:00Z", True)
    assert "end_datetime" not in facets
    assert found.findings["a.xml"].keys() == {"no_box"}


def test_a_series_has_its_own_extent_or_else_that_of_its_members():
    def inner(path, extent):
        return nested(path, record(extent).decode().partition("?>")[2])

    member = inner("composedOf/DS_DataSet/has", box(0, 0, 1, 1) + period(1990, 1991))
    series = nested("DS_Series", member + inner("seriesMetadata", box(1, 2, 3, 4)))
    body = run_plugin(Iso19115(), {"a.xml": series}).assets["a.xml"]
    assert extent_of(body) == ([1, 2, 3, 4], "1990-01-01T00:00:00Z", "1991-12-31T23:59:59Z")


@pytest.mark.realdata
def test_a_gauge_that_still_runs_has_an_open_range(real_data):
    body = run_plugin(Iso19115(skip_other_formats=True), real_data / "made").assets["gauge.xml"]
    assert extent_of(body) == ([-4, 50, 2, 55], "1980-01-01T00:00:00Z", None)
    assert body["properties"]["ongoing"]
