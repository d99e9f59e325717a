"""For the benchmarks of stores, queues and clusters: the tests' servers, and NetCDF files."""

import runpy
from pathlib import Path
from types import SimpleNamespace


def servers_of(plugin):
    tests = Path(__file__).parents[1] / "plugins" / plugin / "tests"
    return SimpleNamespace(**runpy.run_path(str(tests / "conftest.py")))


def netcdf_bytes(path, months, rows):
    """Return a NetCDF-4 file as models write them: compressed, one chunk for each time step."""
    import netCDF4
    import numpy

    with netCDF4.Dataset(path, "w") as file:
        file.setncatts({"Conventions": "CF-1.7", "title": "Noise", "source": "a benchmark"})
        sizes = {"time": None, "lat": rows, "lon": 2 * rows}
        units = "days since 2000-01-01", "degrees_north", "degrees_east"
        for (name, size), unit in zip(sizes.items(), units, strict=True):
            file.createDimension(name, size)
            file.createVariable(name, "f8", name).units = unit
        file["lat"][:], file["lon"][:] = (
            numpy.linspace(-60, 60, rows),
            numpy.linspace(0, 90, 2 * rows),
        )
        values = file.createVariable("tas", "f4", tuple(sizes), zlib=True, complevel=1)
        values.setncatts({"standard_name": "air_temperature", "units": "K"})
        file.createDimension("bnds", 2)
        bounds = file.createVariable("time_bnds", "f8", ("time", "bnds"))
        file["time"].bounds = "time_bnds"
        chance = numpy.random.default_rng(0)
        for month in range(months):
            file["time"][month], bounds[month] = 30 * month + 15, (30 * month, 30 * month + 30)
            values[month] = chance.random((rows, 2 * rows))
    data = path.read_bytes()
    path.unlink()
    return data
