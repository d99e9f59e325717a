"""Four attributes, the time range and the box of 2,000 CMIP6-like NetCDF-4 files, beside peers.

Then the cost of a 5 GB file beside a small one, and of a run after an edit to a regex.
"""

import json
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor

import netCDF4
import numpy as np
from harness import folder, peer, prepared, side_by_side, stac_generator, timed, verdict
from trees import VARIABLES, first_run, run

WANTED = ["institution_id", "source_id", "experiment_id", "frequency"]
ATTRIBUTES = {
    "Conventions": "CF-1.7 CMIP-6.2",
    "activity_id": "ScenarioMIP",
    "experiment_id": "ssp245",
    "frequency": "mon",
    "grid_label": "gn",
    "institution_id": "MOHC",
    "realm": "atmos",
    "source_id": "ESM-LL",
    "sub_experiment_id": "none",
    "table_id": "Amon",
    "variable_id": "tas",
    "variant_label": "r1i1p1f1",
} | {f"remark_{n}": "A global attribute of about the usual length. " * 2 for n in range(28)}

ECGTOOLS = """
import sys
from concurrent.futures import ProcessPoolExecutor
from ecgtools import Builder
from ecgtools.parsers import parse_cmip6

builder = Builder(paths=[sys.argv[1]], depth=12, joblib_parallel_kwargs={"n_jobs": 2})
builder.build(parsing_func=parse_cmip6).df.to_csv("out.csv")
"""

RAW_H5PY = """
import glob, sys, h5py
for path in glob.glob(sys.argv[1] + "/**/*.nc", recursive=True):
    with h5py.File(path) as file:
        [file.attrs[name] for name in sys.argv[2:]]
        file["time_bnds"][::119], file["lat_bnds"][:], file["lon_bnds"][:]
"""


def write_file(path, steps=120, compress=True, format="NETCDF4_CLASSIC"):
    """Write a file as CMOR does, with an unlimited time axis. Its field is constant."""
    with netCDF4.Dataset(path, "w", format=format) as file:
        file.setncatts(ATTRIBUTES)
        file.createDimension("bnds", 2)
        for name, standard_name, units, edges in (
            ("time", "time", "days since 1850-01-01", 30 * np.arange(steps + 1)),
            ("lat", "latitude", "degrees_north", np.linspace(-90, 90, 145)),
            ("lon", "longitude", "degrees_east", np.linspace(0, 360, 193)),
        ):
            file.createDimension(name, None if name == "time" else len(edges) - 1)
            axis = file.createVariable(name, "f8", (name,))
            axis.setncatts({"bounds": f"{name}_bnds", "units": units, "long_name": standard_name})
            axis.setncatts(
                {"axis": "TYX"[len(file.variables) // 2], "standard_name": standard_name}
            )
            axis[:] = (edges[:-1] + edges[1:]) / 2
            bounds = file.createVariable(f"{name}_bnds", "f8", (name, "bnds"))
            bounds[:] = np.column_stack((edges[:-1], edges[1:]))
        file["time"].calendar = "360_day"
        field = file.createVariable(
            "tas", "f4", ("time", "lat", "lon"), zlib=compress, fill_value=1e20
        )
        field.setncatts({"standard_name": "air_temperature", "long_name": "Air", "units": "K"})
        for start in range(0, steps, 120):
            field[start : start + 120] = np.full((120, 144, 192), 280, "f4")


def tree(count):
    def make(root):
        write_file(model := root / "model")
        for number in range(count):
            decade, variable = number % 10, VARIABLES[number // 10 % 10]
            member = f"r{number // 100 + 1}i1p1f1"
            place = root / f"CMIP6/ScenarioMIP/MOHC/ESM-LL/ssp245/{member}/Amon/{variable}/gn/v1"
            place.mkdir(parents=True, exist_ok=True)
            years = f"{1850 + 10 * decade}01-{1859 + 10 * decade}12"
            path = place / f"{variable}_Amon_ESM-LL_ssp245_{member}_gn_{years}.nc"
            with netCDF4.Dataset(shutil.copy(model, path), "a") as file:
                for name in ("time", "time_bnds"):
                    file[name][:] += 3600 * decade
        model.unlink()

    return prepared(f"headers-{count}", make)


def write_config(work, data, regex=r"/(?P<variable>\w+)/gn/"):
    steps = [
        {"name": "regex", "inputs": {"regex": regex}},
        {"name": "netcdf", "inputs": {"attributes": WANTED}},
    ]
    facets = {"extraction_methods": steps, "aggregation_facets": ["source_id", "variable"]}
    config = {
        "workflows": {"headers": {"facets": facets}},
        "inputs": [{"name": "file_system", "path": str(data), "workflow": "headers"}],
        "outputs": [{"name": "json_lines", "namespace": "assets", "path": "out/assets.jsonl"}],
        "catalog": "out/catalog.db",
        "workers": 2,
    }
    (work / "config.yml").write_text(json.dumps(config))
    return work / "config.yml"


def scanner_run(config, count):
    timing = first_run(config, added=count, opened=count, failed=0)
    with open(config.with_name("out") / "assets.jsonl") as lines:
        bodies = [json.loads(line)["body"] for line in lines]
    assert len(bodies) == count
    for body in bodies:
        facets = body["properties"]
        assert body["bbox"] == [-180, -90, 180, 90]
        assert [facets[name] for name in WANTED] == [ATTRIBUTES[name] for name in WANTED]
        assert (
            f"_{facets['start_datetime'][:4]}01-{facets['end_datetime'][:4]}12" in body["filename"]
        )
    return timing


def stac_generator_run(data, count):
    """It has no method for a time range or box, so it reads the attributes alone."""
    work = folder("headers-stac-generator")
    inputs = {"global_attributes": [{"key": name} for name in WANTED]}
    timing = stac_generator(work, data, [{"method": "netcdf", "inputs": inputs}])
    assert (work / "out.txt").read_text().count("'institution_id': 'MOHC'") == count
    return timing


def ecgtools_run(data, count):
    work = folder("headers-ecgtools")
    timing = timed(
        [peer("ecgtools", "ecgtools", "netCDF4") / "python", "-c", ECGTOOLS, data], cwd=work
    )
    assert (work / "out.csv").read_text().count("air_temperature") == count
    return timing


def compare(count):
    data = tree(count)
    config = write_config(folder("headers"), data)
    ours, *peers, _ = side_by_side(
        f"Headers of {count:,} NetCDF-4 files",
        {
            "scanner run": lambda: scanner_run(config, count),
            "stac-generator 2.0.3": lambda: stac_generator_run(data, count),
            "ecgtools, two jobs": lambda: ecgtools_run(data, count),
            "a bare h5py loop, one core": lambda: timed(
                [sys.executable, "-c", RAW_H5PY, data, *WANTED]
            ),
        },
    ).values()
    edited = write_config(config.parent, data, r"/Amon/(?P<variable>[a-z]+)/(?P<grid>\w+)/")
    print(f"  {'scanner run after an edit to the regex':44}{run(edited, changed=count, opened=0)}")
    return min(each.seconds for each in peers) / ours.seconds


def compare_sizes(format):
    """The large file is made anew each time, so that 5 GB are not left behind."""
    runs = {}
    for label, steps in (("13 MB", 120), ("5 GB", 45_240)):
        data = folder(f"headers-sized-{steps}")
        path = data / f"tas_185001-{1849 + steps // 12}12.nc"
        # A child process reports its parent's peak memory as its own.
        with ProcessPoolExecutor(1) as apart:
            apart.submit(write_file, path, steps, False, format).result()
        config = write_config(folder(f"headers-sized-{steps}-run"), data)
        runs[label] = lambda config=config: scanner_run(config, 1)
    small, large = side_by_side(f"One {format} file", runs).values()
    shutil.rmtree(data)
    verdict("times the cost", large.seconds / small.seconds, most=1.5)


if __name__ == "__main__":
    compare(20)
    verdict("times faster", compare(2000), least=10)
    for format in ("NETCDF4_CLASSIC", "NETCDF3_64BIT_OFFSET"):
        compare_sizes(format)
