"""The `safe_manifest` method."""

import attrs

from scanner_builtins.methods.footprint import ring
from scanner_core import (
    Asset,
    ExtractionMethod,
    Facets,
    ScannerError,
    Size,
    footprint,
    hookimpl,
    option,
    parse_xml,
)

_TEXTS = {
    "start_datetime": ".//{*}acquisitionPeriod/{*}startTime",
    "end_datetime": ".//{*}acquisitionPeriod/{*}stopTime",
    "absolute_orbit": ".//{*}orbitReference/{*}orbitNumber",
    "relative_orbit": ".//{*}orbitReference/{*}relativeOrbitNumber",
    "orbit_state": ".//{*}orbitProperties/{*}pass",
}


@attrs.frozen
class SafeManifest(ExtractionMethod):
    """Returns the footprint, times and orbit in the manifest of a SAFE product.

    The asset is the manifest itself, or a zipped product that holds one.
    """

    max_size: Size = option("A larger manifest is refused.", 32_000_000)

    hooks_version = 1
    result_version = 2
    reads_content = True

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets:
        is_zip = asset.name.lower().endswith(".zip")
        root = parse_xml(self._unzipped(asset) if is_zip else asset.read(self.max_size))
        if (section := root.find("{*}metadataSection")) is None:
            raise ScannerError("not a SAFE manifest: it has no metadataSection")
        found: Facets = {
            name: text
            for name, path in _TEXTS.items()
            if (text := section.findtext(path, "").strip())
        }
        for name in found.keys() & {"absolute_orbit", "relative_orbit"}:
            found[name] = found[name].lstrip("0") or "0"
        if "start_datetime" in found:  # Sentinel-2 states only the start.
            found.setdefault("end_datetime", found["start_datetime"])
        if (orbit := section.find(_TEXTS["absolute_orbit"])) is not None:
            found.setdefault("orbit_state", orbit.get("groundTrackDirection"))
        if state := found.pop("orbit_state", None):
            found["orbit_state"] = state.lower()
        if "start_datetime" not in found:
            asset.report("no_time", "the manifest has no acquisitionPeriod with a startTime")
        # Wave mode has a footprint for each of its small scenes.
        outlines = section.iterfind(".//{*}footPrint/*")
        if not (place := footprint(*(ring(each.text or "", "lat_lon") for each in outlines))):
            asset.report("no_box", "the manifest has no footPrint with coordinates")
        return found | place

    def _unzipped(self, asset: Asset) -> bytes:
        import zipfile
        import zlib

        try:
            with asset.open() as file, zipfile.ZipFile(file) as archive:
                names = [n for n in archive.namelist() if n.split("/")[-1] == "manifest.safe"]
                if not names:
                    raise ScannerError("the zip archive holds no manifest.safe")
                with archive.open(min(names, key=len)) as member:
                    data = member.read(self.max_size + 1)
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise ScannerError(f"the zip archive is truncated or damaged: {error}") from error
        if len(data) > self.max_size:
            raise ScannerError(f"its manifest is larger than the limit of {self.max_size:,} bytes")
        return data
