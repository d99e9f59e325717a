"""The keys under which a catalog of format 1 cached results.

Such a key is a digest of the plugin's code, so a migration cannot translate it. It is worked out
here instead, from what release 0.1.0 shipped, when a migrated result is first looked for.
"""

from importlib import metadata
from pathlib import Path
from typing import Any

from scanner_core.api.ids import digest
from scanner_core.api.options import options_of, settings
from scanner_core.engine.workflow.versions import package_digest, package_of, release_of

_CORE = "e6812a175bd8d749a0e95f3f549ee0f73fb7e09f92b4ef24116b5fec1faa4c22"
_PACKAGES = {
    "scanner_builtins": "fb6e35d30416ea1b3d8acc13916bc63533a01599a31cbd30a08c8b48b6e47c89",
    "scanner_code": "b0149e496668a1172455dcaf146d42a8379bd283efbb62462925e5231ec7e63b",
    "scanner_grib": "f043078b4394be80cf20060e571e7d481df745467427fc694081db5c09dafe26",
    "scanner_iso19115": "217102f7bf4be4f1d7d7d115a94c108030f67794e71281af6443c1e56bb4866e",
    "scanner_nasa_ames": "2d1cf32dc539aa1f42cb976753036aaf41b5b5395f4f763f7e5cd81a15cf5e20",
    "scanner_netcdf": "212af9221730f182fa74b8c43c4eec268b8f1bba9cc00ab41c83dc636b12a450",
    "scanner_raster": "3ab9c1fdee78f8373434a5b2a5eae522545bb33b162848d478b5ba2f34b05d93",
}
# The options and libraries of the methods that read content.
_METHODS = {
    "badc_csv": ("skip_other_formats max_table_size", ""),
    "checksum": ("algorithm output_key", ""),
    "grib": ("", "eccodes"),
    "header_extract": ("attributes skip_other_formats", "cftime h5py pyproj zarr"),
    "iso19115": ("skip_other_formats max_size", "lxml"),
    "json_extract": ("extraction_keys max_size", ""),
    "nasa_ames": ("skip_other_formats max_table_size", ""),
    "netcdf": ("attributes skip_other_formats", "cftime h5py pyproj zarr"),
    "raster": ("", "pyproj rasterio"),
    "safe_manifest": ("max_size", ""),
    "xml_extract": ("extraction_keys namespaces max_size", ""),
}


def format1_key(kind: str, name: str, plugin: Any) -> str:
    package, options = package_of(plugin), settings(plugin)
    libraries, tool = plugin.libraries, plugin.tool_version()
    if package in _PACKAGES and name in _METHODS:
        known, libraries = map(str.split, _METHODS[name])
        options, tool = {key: options.get(key) for key in known}, ""
    code = digest(
        "0.1.0" if package in _PACKAGES else release_of(kind, name),
        [metadata.version(library) for library in libraries],
        _PACKAGES.get(package) or package_digest(package),
        _CORE,
    )
    values = [getattr(plugin, each.name, None) for each in options_of(plugin.__class__)]
    files = [each.stat() for each in values if isinstance(each, Path) and each.is_file()]
    stamps = [(file.st_size, file.st_mtime_ns, file.st_ctime_ns) for file in files]
    return digest(name.rpartition(":")[2], (tool, code), options, stamps)


def is_format1_current(plugin: Any) -> bool:
    """Return whether a result that was found under `format1_key` is what the plugin returns now."""
    return package_of(plugin) not in _PACKAGES or plugin.result_version == 1
