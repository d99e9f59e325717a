import numpy as np
import pytest

from scanner_core.testing import run_plugin
from scanner_netcdf import NetCdf


@pytest.fixture
def write_netcdf(project):
    """Write `data/NAME`. Each variable is its dimensions, values and attributes."""

    def write(name, variables, attributes=None, format="NETCDF4", **options):
        import netCDF4

        path = project.write(f"data/{name}")
        with netCDF4.Dataset(path, "w", format=format) as file:
            file.setncatts(attributes or {})
            for key, (dimensions, values, own) in variables.items():
                values, own = np.asarray(values), dict(own)
                for each, length in zip(dimensions.split(), values.shape, strict=True):
                    if each not in file.dimensions:
                        file.createDimension(each, None if each == "time" else length)
                kind = "f8" if values.dtype == np.int64 else values.dtype
                fill = own.pop("_FillValue", None)
                variable = file.createVariable(
                    key, kind, dimensions.split(), fill_value=fill, **options
                )
                variable.set_auto_maskandscale(False)
                variable.setncatts(own)
                variable[...] = values
        return path

    return write


@pytest.fixture
def model_output():
    """Three months of a regional field that crosses the antimeridian."""
    time = {"units": "days since 2000-01-01", "calendar": "360_day", "bounds": "time_bnds"}
    field = {"standard_name": "air_temperature", "units": "K", "coordinates": "height"}
    return {
        "time": ("time", [15, 45, 75], time),
        "time_bnds": ("time bnds", [[0, 30], [30, 60], [60, 90]], {}),
        "lat": ("lat", [-5, 5], {"units": "degrees_north", "bounds": "lat_bnds"}),
        "lat_bnds": ("lat bnds", [[-10, 0], [0, 10]], {}),
        "lon": ("lon", [175, 185], {"units": "degrees_east", "bounds": "lon_bnds"}),
        "lon_bnds": ("lon bnds", [[170, 180], [180, 190]], {}),
        "height": ("", 2.0, {"units": "m"}),
        "tas": ("time lat lon", np.ones((3, 2, 2), "i2"), field),
    }


@pytest.fixture
def read_netcdf(project, write_netcdf):
    """Write one file and return its facets, with its `bbox` and findings among them."""

    def read(variables, attributes=None, **options):
        write_netcdf("a.nc", variables, attributes, **options)
        result = run_plugin(NetCdf(), project.folder / "data")
        assert not result.failures
        body = result.assets["a.nc"]
        return body["properties"] | {"bbox": body.get("bbox")} | result.findings.get("a.nc", {})

    return read
