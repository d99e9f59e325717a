import io
import json
import subprocess
import sys

import pytest

from scanner_grib.messages import headers

# ecCodes runs apart, so that its native libraries stay out of the process that all tests share.
WRITE = """
import eccodes, json, sys, numpy
for path, sample, keys in json.load(sys.stdin):
    handle = eccodes.codes_grib_new_from_samples(sample)
    for key, value in keys.items():
        eccodes.codes_set(handle, key, value)
    if "Ni" in keys:
        eccodes.codes_set_values(handle, numpy.arange(keys["Ni"] * keys["Nj"], dtype=float))
    with open(path, "ab") as file:
        eccodes.codes_write(handle, file)
"""
READ = """
import eccodes, json, sys
found = {}
for path in json.load(sys.stdin):
    times, lats, lons = [], [], []
    with open(path, "rb") as file:
        while handle := eccodes.codes_grib_new_from_file(file):
            date, time = (eccodes.codes_get(handle, f"validity{key}") for key in ("Date", "Time"))
            times.append(f"{date}{time:04}00")
            lats += eccodes.codes_get_array(handle, "latitudes").tolist()
            lons += eccodes.codes_get_array(handle, "longitudes").tolist()
    found[path] = min(times), max(times), [min(lons), min(lats), max(lons), max(lats)]
print(json.dumps(found))
"""


def with_eccodes(program, argument):
    command = [sys.executable, "-c", program]
    return subprocess.run(
        command, input=json.dumps(argument), stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def grid(first, last, width=3, height=3):
    return {
        "Ni": width,
        "Nj": height,
        "latitudeOfFirstGridPointInDegrees": 10,
        "latitudeOfLastGridPointInDegrees": 0,
        "longitudeOfFirstGridPointInDegrees": first,
        "longitudeOfLastGridPointInDegrees": last,
        "dataDate": 20200228,
        "dataTime": 1200,
    }


SUM = {"productDefinitionTemplateNumber": 8, "stepType": "accum", "stepRange": "12-36"}
FIELDS = [
    ("one.grib", "regular_ll_sfc_grib1", grid(170, 190) | {"shortName": "2t", "bitmapPresent": 1}),
    ("one.grib", "regular_ll_sfc_grib1", grid(170, 190) | {"shortName": "msl", "step": 48}),
    ("two.grib2", "regular_ll_sfc_grib2", grid(350, 10) | {"bitmapPresent": 1}),
    ("westward.grib2", "regular_ll_sfc_grib2", grid(20, 10) | {"iScansNegatively": 1}),
    ("sum.grib2", "regular_ll_sfc_grib2", grid(0, 10) | SUM),
    ("large.grib", "regular_ll_sfc_grib1", grid(0, 10, 2500, 1200) | {"bitsPerValue": 24}),
    ("spectral.grib2", "sh_ml_grib2", {}),
    *(
        (f"{kind}{n}.grib", f"{kind}_grib{n}", {})
        for kind in ("rotated_ll_sfc", "polar_stereographic_sfc")
        for n in (1, 2)
    ),
]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grib")
    with_eccodes(WRITE, [(str(folder / name), *rest) for name, *rest in FIELDS])
    return folder


def times(body):
    return body["properties"]["start_datetime"], body["properties"]["end_datetime"]


def test_messages_give_variables_valid_times_and_box(project, samples):
    project.scanner("scan", samples)
    assets = project.assets()
    one = assets["one.grib"]
    assert times(one) == ("2020-02-28T12:00:00Z", "2020-03-01T12:00:00Z")
    assert [(v["name"], v["units"]) for v in one["properties"]["variables"]] == [
        ("2t", "K"),
        ("msl", "Pa"),
    ]
    assert (one["properties"]["message_count"], one["properties"]["edition"]) == (2, 1)
    assert times(assets["sum.grib2"]) == ("2020-02-29T00:00:00Z", "2020-02-29T23:59:59Z")
    for name, box in {
        "one.grib": [170, 0, -170, 10],
        "two.grib2": [-10, 0, 10, 10],
        "westward.grib2": [10, 0, 20, 10],
        "large.grib": [0, 0, 10, 10],
        "spectral.grib2": [-180, -90, 180, 90],
    }.items():
        assert assets[name]["bbox"] == box
    projected = [str(path) for path in samples.glob("*_sfc?.grib")]
    assert len(projected) == 4
    for path, (*_, (_, south, _, north)) in json.loads(with_eccodes(READ, projected)).items():
        assert assets[path.rpartition("/")[2]]["bbox"][1::2] == pytest.approx([south, north])


def test_the_values_of_a_large_message_are_not_read(samples):
    class Counted(io.FileIO):
        total = 0

        def read(self, size):
            self.total += len(data := super().read(size))
            return data

    assert (samples / "large.grib").stat().st_size > 2**23
    with Counted(samples / "large.grib") as file:
        assert len(list(headers(file))) == 1
        assert file.total < 1000


def test_padding_and_several_fields_in_one_message_are_read(project, samples):
    data = (samples / "two.grib2").read_bytes()
    position = 16
    while data[position + 4] < 4:
        position += int.from_bytes(data[position : position + 4])
    body = data[16:-4] + data[position:]
    double = data[:8] + (16 + len(body)).to_bytes(8) + body
    project.write("data/a.grib2", b"TTAA00 EGRR\r\n" + double + bytes(99) + data + bytes(9))
    project.scanner("scan", "data")
    assert project.assets()["a.grib2"]["properties"]["message_count"] == 3


def test_each_damaged_file_fails_alone_with_its_cause(project, samples):
    one, two = ((samples / name).read_bytes() for name in ("one.grib", "two.grib2"))
    damaged = {
        "empty.grib": (b"", "the file is empty"),
        "text.grib": (b"hello", "not GRIB"),
        "cut1.grib": (one[:-10], "the file is truncated"),
        "cut2.grib": (two[:100], "the file is truncated"),
        "end.grib": (two[:-4] + b"0000", "does not end where it says"),
        "zeros.grib": (two[:16] + bytes(len(two)), "a section is out of place"),
    }
    for name, (content, _) in (damaged | {"good.grib": (one, "")}).items():
        project.write(f"data/{name}", content)
    project.scanner("scan", "data", status=1)
    reasons = {each.uri.rpartition("/")[2]: each.reason for each in project.failures()}
    assert reasons.keys() == damaged.keys()
    for name, (_, cause) in damaged.items():
        assert cause in reasons[name]


@pytest.mark.realdata
def test_real_files_agree_with_eccodes_reading_them_whole(project, real_data):
    assert project.summary("scan", real_data / "formats/grib")["opened"] == 8
    assets = {body["location"]: body for body in project.assets().values()}
    for path, (first, last, box) in json.loads(with_eccodes(READ, list(assets))).items():
        assert ["".join(filter(str.isdigit, each)) for each in times(assets[path])] == [first, last]
        if box[2] - box[0] > 350:
            box[0], box[2] = -180, 180
        assert assets[path]["bbox"] == pytest.approx(box, abs=1e-3)
