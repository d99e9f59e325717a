"""The raster and electro-optical extensions, in an asset's `bands`."""

from collections.abc import Sequence

from scanner_core import Body, Facets, hookimpl
from scanner_stac.fields import BAND_FIELDS, is_valid

hooks_version = 1
result_version = 1

_RASTER = {"scale": "raster:scale", "offset": "raster:offset"}


@hookimpl
def extend_document(assets: Sequence[tuple[Body, Body]]) -> None:
    for asset, _ in assets:
        if "bands" in asset:
            bands = asset["bands"] = list(map(_with_raster_names, asset["bands"]))
            if len(bands) == 1:  # Clients look for a band's name and scale in the band.
                bands[0] |= {name: asset[name] for name in BAND_FIELDS if name in asset}


def _with_raster_names(band: Facets) -> Facets:
    return {
        _RASTER[name] if name in _RASTER and is_valid(_RASTER[name], value) else name: value
        for name, value in band.items()
    }
