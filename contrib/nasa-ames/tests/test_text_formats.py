import re

import pytest
import yaml

from scanner_core.testing import run_plugin
from scanner_nasa_ames import BADC_CSV_PRESET, NASA_AMES_PRESET, NasaAmes

TIME = "Seconds from 0000 UT"
ONE_VARIABLE = "1\n1\n99\nOzone (ppb)\n"
PLACES = "1 1\n99 999\nLatitude (degrees N)\nLongitude (degrees W)\n"
COUNTED = "3\n1 1 1\n99 99 999\nCount\nLatitude\nLongitude\n"
# For each index: the header after its dates, the table, and the box. Each covers 01:00 to 02:00.
INDICES = {
    1001: (
        f"0\n{TIME}\n3\n1 0.1 1\n9 999 9\nOzone (ppb)\nLatitude\nLongitude\n",
        "3600 1 500 2\n5000 1 999 9\n7200 1\n510 3 {wrapped}\n",
        [2, 50, 3, 51],
    ),
    1010: (
        f"0\n{TIME}\n{ONE_VARIABLE}2\n{PLACES}",
        "3600 50 2\n1\n7200 51 3\n1\n",
        [-3, 50, -2, 51],
    ),
    1020: (f"1200\n2\n{TIME}\n{ONE_VARIABLE}0\n", "3600\n1 1\n6000\n1 1\n", None),
    2010: (f"1 0\n2\n1\n0\nLatitude\n{TIME}\n{ONE_VARIABLE}0\n", "3600\n1 1\n7200\n1 1\n", None),
    2110: (
        f"0 0\nHeight\n{TIME}\n{ONE_VARIABLE}{COUNTED}",
        "3600 2 50 2\n1 1\n2 1\n7200 0 51 3\n",
        [2, 50, 3, 51],
    ),
    2310: (
        f"0\nHeight\n{TIME}\n{ONE_VARIABLE}3\n1 1 1\n9 9 9\nCount\nBase\nStep\n",
        "3600 2 0 1\n1 1\n7200 1 0 1\n1\n",
        None,
    ),
    3010: (
        f"10 5 0\n3 2\n1 2\n170\n0 7\nLongitude\nLatitude\n{TIME}\n{ONE_VARIABLE}0\n",
        "3600\n1 1 1\n1 1 1\n7200\n1 1 1\n1 1 1\n",
        [170, 0, -170, 7],
    ),
    4010: (
        f"1 1 1 0\n2 1 2\n1 1 1\n0\n5\n0\nLon\nLat\nHeight\n{TIME}\n{ONE_VARIABLE}0\n",
        "3600\n1 1\n1 1\n7200\n1 1\n1 1\n",
        [0, 5, 1, 5],
    ),
}
HOUR = "2001-02-03T01:00:00Z", "2001-02-03T02:00:00Z"
DAY = "2001-02-03T00:00:00Z", "2001-02-03T23:59:59Z"
BADC = """Conventions,G,BADC-CSV,1
title,G,Ozone
location,G,-40,190
date_valid,G,2001-02-03
long_name,1,time,hours since 2001-02-03
long_name,2,ozone,ppb
data
1,2
1,30
2,31
end data
"""


def ames(index, header, table):
    rest = f"A. Name\nA lab\nA sonde\nA campaign\n1 1\n2001 2 3 2002 1 1\n{header}0\n1\nA note\n"
    return f"{len(rest.splitlines()) + 1} {index}\n{rest}{table}"


SIMPLE = ames(1001, f"0\n{TIME}\n{ONE_VARIABLE}", "3600 1\n7200 1\n")


def extents(project):
    return {
        name: (
            body["properties"].get("start_datetime"),
            body["properties"].get("end_datetime"),
            body.get("bbox"),
        )
        for name, body in project.assets().items()
    }


def test_each_index_gives_its_times_and_box(project):
    for index, (header, table, _) in INDICES.items():
        project.write(f"data/{index}.na", ames(index, header, table))
    stations = f"0\n9\nMinutes\nSite\n{ONE_VARIABLE}4\n1\n1 1 1\n99 99 999\n4\nzzzz\n"
    stations += "Count\nLatitude\nLongitude\nNote\n"
    project.write(
        "data/2160.na", ames(2160, stations, "Here\n1 50 2\nfine\n0 1\nThere\n1 51 3\n\n0 1\n")
    )
    project.scanner("scan", "data")
    expected = {f"{index}.na": (*HOUR, box) for index, (*_, box) in INDICES.items()}
    assert extents(project) == expected | {"2160.na": (*DAY, [2, 50, 3, 51])}
    facets = project.assets()["1010.na"]["properties"]
    assert (facets["title"], facets["creator"]) == ("A campaign", "A. Name")
    assert facets["variables"] == [{"name": "Ozone", "units": "ppb"}]


def test_a_file_as_people_save_it_gives_the_same_result(project):
    variants = {
        "bom.na": f"\ufeff{SIMPLE}",
        "crlf.NA": SIMPLE.replace("\n", " \r\n") + "\r\n\x1a",
        "ndacc.nas": f"NAME A.  O3SONDE  03-FEB-2001\n{SIMPLE}",
        "ab010203.hc2": SIMPLE.replace(" 1001", "\t1001 {NLHEAD FFI}"),
        "icartt.ict": SIMPLE.replace(" 1001", ", 1001, V02")
        .replace("00 1", "00, 1")
        .replace(TIME, "Start_UTC, seconds"),
        "year.na": SIMPLE.replace(TIME, "Day of year")
        .replace("3600", "34.041667")
        .replace("7200", "34.083333"),
        "latin.na": SIMPLE.replace("Name", "Née").encode("latin-1"),
    }
    for name, content in variants.items():
        project.write(f"data/{name}", content)
    project.scanner("scan", "data")
    assert extents(project) == dict.fromkeys(variants, (*HOUR, None))


@pytest.mark.parametrize(("label", "limit"), [("Time after launch (s)", 9999), (TIME, 10)])
def test_the_headers_date_serves_for_a_vague_axis_or_a_large_table(project, label, limit):
    project.write("data/a.na", SIMPLE.replace(TIME, label))
    step = {"name": "nasa_ames", "inputs": {"max_table_size": limit}}
    project.configure({"facets": {"extraction_methods": [step]}})
    project.run()
    assert extents(project) == {"a.na": (*DAY, None)}


def test_badc_csv_gives_its_times_and_place_however_it_was_saved(project):
    variants = {
        "plain.csv": BADC,
        "excel.csv": "\ufeff" + BADC.replace("\n", ",,\r\n").replace("data", "Data"),
        "semicolons.csv": BADC.replace(",", ";").replace("1;30", "1,0;30"),
        "quoted.csv": "\n".join('"' + line.replace(",", '","') + '"' for line in BADC.splitlines()),
    }
    for name, content in variants.items():
        project.write(f"data/{name}", content)
    project.write(
        "data/dated.csv", BADC.replace(" since 2001-02-03", "").replace("-40,190", "Oban")
    )
    track = BADC.replace("time,hours since 2001-02-03", "latitude").replace("ozone", "longitude")
    project.write("data/track.csv", track.replace("end data", "-9999,5\nend data"))
    project.scanner("scan", "data")
    assert extents(project) == dict.fromkeys(variants, (*HOUR, [-170, -40, -170, -40])) | {
        "dated.csv": (*DAY, None),
        "track.csv": (*DAY, [30, 1, 31, 2]),
    }


def test_each_damaged_file_fails_alone_and_other_text_does_not(project):
    damaged = {
        "text.na": ("hello", "not NASA Ames"),
        "header.na": (SIMPLE[:60], "the file is truncated"),
        "record.na": (SIMPLE[:-3], "the file is truncated"),
        "word.na": (SIMPLE.replace("7200", "late"), "line 18 should hold numbers: late 1"),
        "count.na": (SIMPLE.replace(ONE_VARIABLE, "1e12\n"), "should count to 1,000,000 at most"),
        "header.csv": (BADC[:60], "not followed by the line 'data'"),
        "table.csv": (BADC[:-12], "lacks the line 'end data'"),
    }
    for name, (content, _) in damaged.items():
        project.write(f"data/{name}", content)
    for name in ("other.csv", "mesh.nas", "ab010203.log"):
        project.write(f"data/{name}", "a,b\n1,2\n")
    project.scanner("scan", "data", status=1)
    reasons = {each.uri.rpartition("/")[2]: each.reason for each in project.failures()}
    assert reasons.keys() == damaged.keys()
    for name, (_, cause) in damaged.items():
        assert cause in reasons[name]


def whole(first, last=None):
    return f"{first}T00:00:00Z", f"{last or first}T23:59:59Z"


@pytest.mark.realdata
def test_real_files_give_what_their_text_says(project, real_data):
    project.scanner("scan", real_data / "formats/nasa-ames", real_data / "formats/badc-csv")
    sonde = "2000-09-20T22:00:00Z", "2000-09-20T22:00:20Z", None
    assert extents(project) == {
        "1001.na": sonde,
        "1001_cb.na": sonde,
        "1001a.na": (*whole("1976-01-01"), None),
        "1010.na": (*whole("1976-01-01"), None),
        "2010.na": (*whole("1969-01-01"), None),
        "2110.na": (*whole("1969-01-01"), None),
        "2160.na": (*whole("2002-10-10"), [-2.258, 52.364, -1.517, 52.4]),
        "2160_ndacc.na": (
            *whole("2017-06-09"),
            pytest.approx([-105.197, 39.945, -104.833, 40.044], abs=1e-3),
        ),
        "3010.na": (*whole("1980-06-21"), None),
        "4010.na": ("1980-06-21T06:00:00Z", "1980-06-21T12:00:00Z", [-180, -90, 180, 90]),
        "he970405.hc2": ("1997-04-05T09:28:17Z", "1997-04-05T14:48:20Z", None),
        "badc-csv-full-example1.csv": (*whole("2009-05-06"), [-79.92, 31.28, 133.98, 59.52]),
        "simple-example.csv": ("2007-03-14T19:12:00Z", "2007-03-18T21:36:00Z", None),
        "test1.csv": (*whole("2008-01-19", "2008-02-23"), [-170, -40, -170, -40]),
    }


def test_ebas_counts_days_from_the_headers_date_and_states_its_station(project):
    unit = "days from file reference point"
    header = f"0\n{unit}\n1\n1\n999\nend_time of measurement, {unit}\n"
    text = ames(1001, header, "0 1\n364 365\n").replace("2001 2 3", "2001 1 1")
    station = "2\nStation latitude:   58.4\nStation longitude:  8.25"
    project.write("data/a.nas", text.replace("1\nA note", station).replace("16 1001", "17 1001"))
    project.scanner("scan", "data")
    year = whole("2001-01-01", "2001-12-31")
    assert extents(project) == {"a.nas": (*year, [8.25, 58.4, 8.25, 58.4])}


@pytest.mark.parametrize("label", ["Time_Start, seconds", "Start, s, of the sample", "AOCTimewave"])
def test_icartt_counts_seconds_from_midnight_whatever_the_label(label):
    header = f"0\n{label}\n2\n1, 1\n-9999, -9999\nGGLAT, degN\nGGLON, degE\n"
    table = "72000, 40, -105\n80000, -9999, -9999\n97200, 41, -104\n"
    body = run_plugin(NasaAmes(), {"a.ict": ames(1001, header, table)}).assets["a.ict"]
    assert body["properties"]["start_datetime"] == "2001-02-03T20:00:00Z"
    assert body["properties"]["end_datetime"] == "2001-02-04T03:00:00Z"
    assert body["bbox"] == [-105, 40, -104, 41]


def test_what_is_missing_is_reported():
    found = run_plugin(NasaAmes(), {"a.na": SIMPLE.replace("2001 2", "01 2")})
    assert found.findings["a.na"] == {
        "no_time": "the header's date has no four-digit year",
        "no_box": "no variables are named latitude and longitude",
    }


@pytest.mark.parametrize(("preset", "text"), [(NASA_AMES_PRESET, SIMPLE), (BADC_CSV_PRESET, BADC)])
def test_a_signature_matches_only_its_format(preset, text):
    signature = re.compile(yaml.safe_load(preset.read_text())["signature"], re.DOTALL)
    assert signature.match(text)
    assert signature.match(text.replace("\n", "\r\n"))
    assert not signature.match("12 1001\n" * 20 + "See BADC-CSV")
