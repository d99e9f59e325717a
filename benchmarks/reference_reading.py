"""Reads each file's time and box with other libraries, for `real_files.py`. Imports no Scanner.

A reading maps `time` and `box` to a value, or to None if nothing in the file hints at one.
A key is left out if the libraries cannot say.
"""

import datetime as dt
import json
import multiprocessing
import re
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress

import cf_xarray  # noqa: F401
import cftime
import h5py
import numpy as np
import pandas as pd
import pyogrio
import pyproj
import rasterio
import rioxarray  # noqa: F401
import shapely
import xarray as xr
from pyhdf.SD import SD

TIME_HINT = re.compile(r"(?i)time|date|year|juld|epoch")
PLACE_HINT = re.compile(
    r"(?i)(?<![a-z])x?lat|latitude|crs|proj|mapping|spatial|StructMeta|where|coord"
)
SECOND = dt.timedelta(seconds=1)


def main():
    """Read paths from standard input, and print a line of JSON for each."""
    warnings.simplefilter("ignore")
    for path in sys.stdin.read().splitlines():
        # A library may crash on a file, or keep state from it.
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            try:
                reading = pool.submit(read, path).result()
            except Exception as error:
                reading = {"error": repr(error)[:200]}
        print(json.dumps({"path": path} | reading), flush=True)


def read(path):
    with open(path, "rb") as file:
        head = file.read(256)
    if head.startswith(b"\x89HDF"):
        with h5py.File(path) as file:
            if "dataset1" in file and "where" in file:
                return read_odim(file)
    if head.startswith((b"CDF", b"\x89HDF")):
        groups = xr.open_groups(path, engine="netcdf4", decode_times=False, decode_timedelta=False)
        return read_datasets(list(groups.values()))
    if head.startswith(b"\x0e\x03\x13\x01"):
        return read_datasets([open_hdf4(path)])
    if b"GRIB" in head:
        return read_grib(path)
    if path.lower().endswith((".shp", ".gpkg", "json", "parquet")):
        return read_vector(path)
    return read_raster(path)


def read_odim(file):
    sweeps = [file[name]["what"].attrs for name in file if f"{name}/what" in file]
    sweeps += [file["how"].attrs] if "how" in file else []
    stamps = [
        np.bytes_(what[f"{end}date"] + b"T" + what[f"{end}time"]).decode()
        for what in sweeps
        for end in ("start", "end")
        if f"{end}date" in what
    ]
    reading, where = {"time": stamps_range(stamps)} if stamps else {}, file["where"].attrs
    if "LL_lat" in where:
        crs = pyproj.Proj(where["projdef"].decode())
        corners = [crs(where[f"{each}_lon"], where[f"{each}_lat"]) for each in ("LL", "UR")]
        lattice = np.meshgrid(*np.linspace(*corners, 201).T)
        return reading | {"box": box_of(*crs(*lattice, inverse=True), True)}
    return reading | {"box": {"holds": box_of(np.ravel(where["lon"]), np.ravel(where["lat"]))}}


def open_hdf4(path):
    file = SD(path)
    arrays = {}
    for name, (dimensions, *_) in file.datasets().items():
        array = file.select(name)
        arrays[name] = (dimensions, array.get(), array.attributes())
    return xr.decode_cf(xr.Dataset(arrays, attrs=file.attributes()), decode_times=False)


def read_datasets(groups):
    names = " ".join(
        f"{name} {variable.attrs.get('standard_name', '')} {variable.attrs.get('grid_mapping', '')}"
        for group in groups
        for name, variable in group.variables.items()
    )
    names += " ".join(["", *(name for group in groups for name in group.attrs)])
    reading = {}
    for key, find, hint in (("time", cf_time, TIME_HINT), ("box", cf_box, PLACE_HINT)):
        with suppress(Exception):  # The key stays out, which is counted as "no reference".
            if found := next(filter(None, map(find, groups)), None):
                reading[key] = found
            elif not hint.search(names):
                reading[key] = None
    return reading


def candidates(data, key, names):
    found = [name for name in data.variables if name.lower() in names]
    found += data.cf.coordinates.get(key, []) + data.cf.standard_names.get(key, [])
    return [data[name] for name in dict.fromkeys(found)]


def valid(array):
    values = np.asarray(array.values, float)
    low, high = array.attrs.get("valid_min", -9e36), array.attrs.get("valid_max", 9e36)
    if "scale_factor" in array.encoding:
        low, high = -9e36, 9e36
    return np.where((values >= float(low)) & (values <= float(high)), values, np.nan)


def bounds_of(data, array):
    name = array.attrs.get("bounds") or array.attrs.get("climatology")
    return valid(data[name]) if name in data.variables else None


def cf_time(data):
    axes = candidates(data, "time", ("valid_time", "time"))
    axes += [data[name] for name in data.coords]
    for axis in sorted(axes, key=lambda each: each.name != "valid_time"):
        if " since " not in (units := str(axis.attrs.get("units"))):
            continue
        edges = bounds_of(data, axis)
        has_bounds = edges is not None and np.nanmin(edges) < np.nanmax(edges)
        if np.isnan(values := edges if has_bounds else valid(axis)).all():
            continue
        ends = np.array([np.nanmin(values), np.nanmax(values)])
        calendar = axis.attrs.get("calendar", "standard").lower()
        if units.startswith("nano"):
            ends, units = ends / 1000, units.replace("nano", "micro")
        first, last = cftime.num2date(ends, units, calendar)
        return [first.isoformat(), (last - SECOND * int(has_bounds)).isoformat()]
    if "Times" in data.variables:
        texts = (each.decode() for each in data["Times"].values.ravel())
        stamps = sorted(f"{each[:10].replace('_', '-')}T{each[11:]}" for each in texts)
        return [stamps[0], stamps[-1]] if stamps[0] > "0001" else None
    if "time_coverage_start" in data.attrs:
        return stamps_range([data.attrs[f"time_coverage_{end}"] for end in ("start", "end")])
    if "stop_time" in data.attrs and re.search(r"\d{4}", str(data.attrs.get("start_time"))):
        return stamps_range([data.attrs["start_time"], data.attrs["stop_time"]])
    return None


def stamps_range(values):
    times = pd.to_datetime(pd.Series(values), utc=True, format="mixed").dropna()
    if times.empty:
        raise ValueError("none of its stamps is a time")
    return [each.tz_localize(None).isoformat() for each in (times.min(), times.max())]


def cf_box(data):
    for variable in data.variables.values():  # A mesh, or CF's geometries
        if len(names := variable.attrs.get("node_coordinates", "").split()) == 2:
            x, y = (data[name] for name in names)
            if "degree" in x.attrs.get("units", ""):
                return box_of(valid(x), valid(y))
    latitudes = candidates(data, "latitude", ("lat", "latitude", "xlat", "xlat_m", "lat_rho"))
    longitudes = candidates(data, "longitude", ("lon", "longitude", "xlong", "xlong_m", "lon_rho"))
    for lat, lon in zip(latitudes, longitudes, strict=False):
        scale = 180 / np.pi if str(lat.attrs.get("units")).startswith("rad") else 1
        y, x = valid(lat) * scale, valid(lon) * scale
        if lat.dims == lon.dims:
            is_place = (np.abs(y) <= 90.001) & (np.abs(x) <= 720)
            y, x = np.where(is_place, y, np.nan), np.where(is_place, x, np.nan)
        if np.isnan(y).all() or np.isnan(x).all() or np.nanmax(np.abs(y)) > 90.001:
            continue
        if "sweep_number" in data.variables:
            return {"holds": box_of(x, y)}
        edges = [bounds_of(data, each) for each in (lon, lat)]
        is_grid = lat.ndim > 1 or (lat.dims != lon.dims and x.size > 1)
        box = box_of(x, y, is_grid)
        if all(each is not None for each in edges):
            wider = box_of(edges[0] * scale, np.clip(edges[1] * scale, -90, 90))
            return [-180, wider[1], 180, wider[3]] if box[2] - box[0] == 360 else wider
        return box
    for array in data.data_vars.values():
        if array.ndim > 1 and (crs := array.rio.crs):
            axes = [array[name] for name in (array.rio.x_dim, array.rio.y_dim)]
            x, y = (each.values * (1000 if each.attrs.get("units") == "km" else 1) for each in axes)
            return projected_box(crs, *np.meshgrid(x, y))
    return None


def projected_box(crs, x, y):
    lon, lat = pyproj.Transformer.from_crs(crs, 4326, always_xy=True).transform(x, y)
    is_place = np.isfinite(lon) & (np.abs(lat) < 95)
    return box_of(lon[is_place], np.clip(lat[is_place], -90, 90), crs.is_projected)


def box_of(lon, lat, is_grid=False):
    """Return the shortest arc that holds some points, or the globe's for a grid that circles it."""
    places = np.unique(np.round(lon[np.isfinite(lon)].astype(float), 5) % 360)
    gaps = np.diff(places, append=places[0] + 360)
    widest, south, north = gaps.argmax(), float(np.nanmin(lat)), float(np.nanmax(lat))
    is_closed = places.size > 2 and gaps[widest] <= 1.5 * np.sort(gaps)[-2]
    has_pole = places.size > 1 and max(north, -south) > 89.9999
    if gaps[widest] <= 5 or (is_grid and (is_closed or has_pole)):
        return [-180, south, 180, north]
    west, east = ((places[n % places.size] + 180) % 360 - 180 for n in (widest + 1, widest))
    return [float(west), south, float(east), north]


def read_grib(path):
    import eccodes  # Its libraries clash with GDAL's unless they are loaded last.

    times, grids = [], {}
    with open(path, "rb") as file:
        while message := eccodes.codes_grib_new_from_file(file):
            eccodes.codes_set(message, "stepUnits", "s")
            keys = ("validityDate", "validityTime", "startStep", "endStep")
            date, clock, first, last = (eccodes.codes_get(message, key, int) for key in keys)
            end = dt.datetime.strptime(f"{date:08d}{clock:04d}", "%Y%m%d%H%M")
            end += SECOND * eccodes.codes_get(message, "second", int)
            times += [end - SECOND * (last - first), end - SECOND * (last > first)]
            if (grid := eccodes.codes_get(message, "md5GridSection")) not in grids:
                grids[grid] = None
                with suppress(eccodes.CodesInternalError):  # Such as spherical harmonics
                    keys = ("longitudes", "latitudes")
                    grids[grid] = [eccodes.codes_get_array(message, key) for key in keys]
            eccodes.codes_release(message)
    reading = {"time": [min(times).isoformat(), max(times).isoformat()]}
    if points := list(filter(None, grids.values())):
        reading["box"] = box_of(*np.hstack(points), True)
    return reading


def read_raster(path):
    with rasterio.open(path) as image:
        tags = image.tags() | image.tags(ns="IMAGERY")
        tags.pop("TIFFTAG_DATETIME", None)
        reading = {} if TIME_HINT.search(" ".join(tags)) else {"time": None}
        if image.crs and not image.transform.is_identity:
            lattice = np.meshgrid(*(np.linspace(0, n, 201) for n in (image.width, image.height)))
            reading["box"] = projected_box(image.crs, *(image.transform * lattice))
        elif not (image.gcps[0] or image.rpcs):
            reading["box"] = None
    return reading


def read_vector(path):
    points, dates, names = [], [], ""
    for layer, _ in pyogrio.list_layers(path):
        about, _, geometries, columns = pyogrio.raw.read(path, layer=layer)
        names += " ".join(["", *about["fields"]])
        dates += [each for each in columns if each.dtype.kind == "M" and not np.isnat(each).all()]
        if (
            about["crs"]
            and not about["crs"].startswith(("LOCAL_CS", "ENGCRS"))
            and geometries is not None
        ):
            shapes = shapely.from_wkb(geometries)
            step = np.ptp(shapely.total_bounds(shapes).reshape(2, 2), axis=0).max() / 200
            x, y = shapely.get_coordinates(shapely.segmentize(shapes, step or 1)).T
            to_degrees = pyproj.Transformer.from_crs(about["crs"], 4326, always_xy=True)
            points += [to_degrees.transform(x, y)] if x.size else []
    reading = {"box": box_of(*np.hstack(points)) if points else None}
    if dates:
        reading["time"] = stamps_range(np.concatenate(dates))
        if all(each.dtype == "datetime64[D]" for each in dates):
            reading["time"][1] = reading["time"][1][:11] + "23:59:59"
    elif not TIME_HINT.search(names):
        reading["time"] = None
    return reading
