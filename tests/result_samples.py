"""The small files on which `test_result_versions.py` runs each plugin."""

import json
import subprocess
import sys

TEXTS = {
    "a/notes_20050105.txt": "Flight b069\nClear skies.\n",
    "a/table.csv": "year,rain\r\n2005,1.5\r\n",
    "a/data.json": '{"title": "Rain"}',
    "a/page.xml": "<page><title>Rain</title></page>",
    "a/page.html": "<html><title>Rain</title><body><p>It rained all day.</p></body></html>",
    "a/mail.eml": "Subject: Rain\nDate: Wed, 5 Jan 2005 10:00:00 +0000\n\nIt rained all day.\n",
    "b/empty": "",
    "b/très <odd> & 'name'.txt": "café\n",
    "b/rain.py": "# SPDX-License-Identifier: MIT\ndef total(days):\n    return sum(days)\n",
    "b/package.json": '{"name": "rain", "version": "1.0.0", "license": "MIT"}',
    "c/ozone.csv": "Conventions,G,BADC-CSV,1\ntitle,G,Ozone\nlocation,G,-40,190\n"
    "date_valid,G,2001-02-03\nlong_name,1,time,hours since 2001-02-03\nlong_name,2,ozone,ppb\n"
    "data\n1,2\n1,30\n2,31\nend data\n",
    "c/ozone.na": "15 1001\nA. Name\nA lab\nA sonde\nA campaign\n1 1\n2001 2 3 2002 1 1\n0\n"
    "Time (seconds since 00:00 UT)\n1\n1\n999\nOzone (ppb)\n0\n0\n3600 30\n7200 31\n",
    "c/iso.xml": '<MD_Metadata xmlns="http://www.isotc211.org/2005/gmd" xmlns:gco="urn:gco">'
    "<fileIdentifier><gco:CharacterString>id-1</gco:CharacterString></fileIdentifier>"
    "<identificationInfo><MD_DataIdentification><extent><EX_Extent><geographicElement>"
    "<EX_GeographicBoundingBox>"
    "<westBoundLongitude><gco:Decimal>170</gco:Decimal></westBoundLongitude>"
    "<eastBoundLongitude><gco:Decimal>190</gco:Decimal></eastBoundLongitude>"
    "<southBoundLatitude><gco:Decimal>1</gco:Decimal></southBoundLatitude>"
    "<northBoundLatitude><gco:Decimal>2</gco:Decimal></northBoundLatitude>"
    "</EX_GeographicBoundingBox></geographicElement></EX_Extent></extent>"
    "</MD_DataIdentification></identificationInfo></MD_Metadata>",
    "c/manifest.safe": '<x:XFDU xmlns:x="urn:x" xmlns:safe="urn:s" xmlns:gml="urn:g">'
    "<metadataSection><safe:acquisitionPeriod>"
    "<safe:startTime>2021-08-09T17:39:53.15</safe:startTime>"
    "<safe:stopTime>2021-08-09T17:40:18.15</safe:stopTime></safe:acquisitionPeriod>"
    "<safe:footPrint><gml:coordinates>10,1 10,2 11,2 11,1</gml:coordinates></safe:footPrint>"
    "</metadataSection></x:XFDU>",
}


def netcdf(folder):
    import h5py

    with h5py.File(folder / "rain.nc", "w") as file:
        file.attrs["title"] = "Rain"
        rain = file.create_dataset("rain", (2, 2, 2), "f4")
        rain.attrs["units"] = "mm"
        axes = (
            ("time", "days since 2005-01-01", [0.0, 31.0]),
            ("lat", "degrees_north", [50.0, 51.0]),
            ("lon", "degrees_east", [359.0, 360.0]),
        )
        for dimension, (name, units, values) in zip(rain.dims, axes, strict=True):
            axis = file.create_dataset(name, data=values)
            axis.attrs["units"] = units
            axis.make_scale(name)
            dimension.attach_scale(axis)


def raster(folder):
    import numpy
    import rasterio

    grid = {"crs": "EPSG:4326", "transform": rasterio.Affine(0.5, 0, 10, 0, -0.5, 50)}
    with rasterio.open(folder / "a.tif", "w", "GTiff", 4, 2, 1, dtype="uint8", **grid) as file:
        file.write(numpy.arange(8, dtype="uint8").reshape(1, 2, 4))
        file.update_tags(TIFFTAG_DATETIME="2005:01:05 10:00:00")


def version_folder(folder):
    (folder / "tas/v20190610").mkdir(parents=True)
    (folder / "tas/v20190610/tas_1850.nc").touch()


def landsat(folder):
    text = 'DATE_ACQUIRED = 2020-01-02\nSCENE_CENTER_TIME = "10:00:01.5Z"\nCLOUD_COVER = 3.5\n'
    (folder / "scene_MTL.txt").write_text(text)


def vector(folder):
    feature = {"type": "Feature", "properties": {"observed": "2005-01-05"}}
    points = [feature | {"geometry": {"type": "Point", "coordinates": [n, 50 + n]}} for n in (1, 2)]
    (folder / "a.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": points}))


def hdf4(folder):
    from pyhdf.SD import SD, SDC

    file = SD(str(folder / "swath.hdf"), SDC.WRITE | SDC.CREATE)
    for name, values in (("Latitude", [[1, 2], [3, 4]]), ("Longitude", [[10, 11], [12, 13]])):
        array = file.create(name, SDC.FLOAT32, (2, 2))
        array[:] = values
        array.endaccess()
    file.end()


def grib(folder):
    # ecCodes brings its own copy of PROJ, which must not meet that of other libraries.
    code = """
import eccodes
message = eccodes.codes_grib_new_from_samples("regular_ll_sfc_grib2")
eccodes.codes_set(message, "dataDate", 20050105)
with open("a.grib2", "wb") as file:
    eccodes.codes_write(message, file)
"""
    subprocess.run([sys.executable, "-c", code], cwd=folder, check=True)


# A library's release may change these bytes, so each is read only by the plugin for its format.
WRITERS = {
    "drs_version": version_folder,
    "grib": grib,
    "hdf4": hdf4,
    "header_extract": netcdf,
    "landsat_mtl": landsat,
    "netcdf": netcdf,
    "preview": raster,
    "raster": raster,
    "vector": vector,
}
