"""The `media_type` method."""

import mimetypes
from functools import cache

import attrs

from scanner_core import Asset, ExtractionMethod, Facets, hookimpl

_OFFICE = "application/vnd.openxmlformats-officedocument"
_TYPES = {
    "application/x-netcdf": ".nc .nc3 .nc4 .cdf",
    "application/x-hdf5": ".h5 .hdf5 .he5",
    "application/x-hdf": ".hdf .h4",
    "application/wmo-grib": ".grib .grib1 .grib2 .grb .grb1 .grb2",
    "application/geo+json": ".geojson",
    "application/vnd.apache.parquet": ".parquet",
    "application/vnd.google-earth.kml+xml": ".kml",
    "application/vnd.google-earth.kmz": ".kmz",
    "application/geopackage+sqlite3": ".gpkg",
    "application/vnd.shp": ".shp",
    "application/vnd.shx": ".shx",
    "application/vnd.dbf": ".dbf",
    "application/gml+xml": ".gml",
    "application/fits": ".fits",
    "application/vnd.sqlite3": ".sqlite .sqlite3",
    f"{_OFFICE}.wordprocessingml.document": ".docx",
    f"{_OFFICE}.spreadsheetml.sheet": ".xlsx",
    f"{_OFFICE}.presentationml.presentation": ".pptx",
    "application/vnd.oasis.opendocument.text": ".odt",
    "application/vnd.oasis.opendocument.spreadsheet": ".ods",
    "application/vnd.oasis.opendocument.presentation": ".odp",
    "application/vnd.ms-outlook": ".msg",
    "application/epub+zip": ".epub",
    "application/rtf": ".rtf",
    "application/x-7z-compressed": ".7z",
    "application/zstd": ".zst",
    "application/xml": ".xml .xsd .safe .manifest",
    "application/yaml": ".yml .yaml",
    "application/gzip": ".gz .tgz",
    "application/x-bzip2": ".bz2",
    "application/x-xz": ".xz",
    "image/jp2": ".jp2",
    "image/tiff": ".ovr",
    "image/webp": ".webp",
    "text/markdown": ".md",
    "text/plain": ".na .nas .ict .log .md5 .sha1 .sha256 .sha512 .md5sum .sha256sum .prj .cpg "
    ".tfw .tifw .jgw .pgw .j2w .wld",
}


@attrs.frozen
class MediaType(ExtractionMethod):
    """Returns `media_type` from the file's suffix, without opening it."""

    hooks_version = 1
    result_version = 2

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets:
        if asset.is_store:
            return {"media_type": "application/vnd.zarr"}
        suffix = asset.name[asset.name.rfind(".") :].lower()
        return {"media_type": _by_suffix().get(suffix, "application/octet-stream")}


@cache
def _by_suffix() -> dict[str, str]:
    # A new table holds Python's own types, not those of this machine's /etc/mime.types.
    own = {suffix: kind for kind, suffixes in _TYPES.items() for suffix in suffixes.split()}
    return mimetypes.MimeTypes().types_map[True] | own
