"""Facets as STAC fields. One that would break a rule of STAC is kept under another name."""

import datetime as dt
import math
import re
from collections.abc import Callable, Mapping
from typing import Any

from scanner_core import Facets

_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,6})?(Z|\+00:00)", re.ASCII)
_LICENSE = re.compile(r"[\w.+-]+", re.ASCII)
_DATA_TYPE = re.compile(r"u?int(8|16|32|64)|float(16|32|64)|cint(16|32)|cfloat(32|64)|other")
_PROVIDER_ROLES = ("producer", "licensor", "processor", "host")
_DOI = re.compile(r"10\.[0-9a-zA-Z]{4,}/\S+")
_EXTENSIONS = ("file:", "proj:", "cube:", "eo:", "raster:", "sar:", "sat:", "sci:", "view:")
"""Their schemas refuse the fields that they do not define."""
_COMMON_NAMES = (
    "pan coastal blue green green05 yellow red rededge rededge071 rededge075 rededge078 nir nir08 "
    "nir09 cirrus swir16 swir22 lwir lwir11 lwir12"
)
BAND_FIELDS = (
    "eo:common_name", "eo:center_wavelength", "eo:full_width_half_max", "eo:solar_illumination",
    "raster:scale", "raster:offset",
)  # fmt: skip

Rule = Callable[[Any], bool]


def _text(value: Any) -> bool:
    return type(value) is str and value != ""


def _number(value: Any) -> bool:
    return type(value) in (int, float)


def _between(least: float, most: float = math.inf, whole: bool = False) -> Rule:
    kinds = (int,) if whole else (int, float)
    return lambda value: type(value) in kinds and least <= value <= most


def _one_of(words: str) -> Rule:
    return words.split().__contains__


def _each(rule: Rule, prefix: str, names: str) -> dict[str, Rule]:
    return {f"{prefix}:{name}": rule for name in names.split()}


def _matching(pattern: re.Pattern[str]) -> Rule:
    return lambda value: _text(value) and bool(pattern.fullmatch(value))


def _time(value: Any) -> bool:
    try:
        return _matching(_TIME)(value) and bool(dt.datetime.fromisoformat(value))
    except ValueError:
        return False


def _list_of(rule: Rule, *lengths: int) -> Rule:
    return lambda value: (
        type(value) is list and all(map(rule, value)) and (not lengths or len(value) in lengths)
    )


def _provider(value: Any) -> bool:
    return (
        type(value) is dict
        and _text(value.get("name"))
        and _list_of(_PROVIDER_ROLES.__contains__)(value.get("roles", []))
        and all(_text(value[key]) for key in ("url", "description") if key in value)
    )


def _band(value: Any) -> bool:
    return (
        type(value) is dict
        and _text(value.get("name", "unnamed"))
        and all(is_valid(*field) for field in value.items())
    )


def _eo_band(value: Any) -> bool:
    """Return whether it is a band of the eo extension 1.1, whose fields have no prefix."""
    return (
        type(value) is dict
        and bool(value)
        and value.get("common_name") not in ("green05", "rededge071", "rededge075", "rededge078")
        and _band({f"eo:{k}" if f"eo:{k}" in BAND_FIELDS else k: v for k, v in value.items()})
    )


def _item_asset(value: Any) -> bool:
    if type(value) is not dict or len(value) < 2:
        return False
    common = {name: each for name, each in value.items() if name not in ("type", "roles")}
    return (
        _text(value.get("type", "any"))
        and _list_of(_text)(value.get("roles", []))
        and _band(common)
    )


def _asset(value: Any) -> bool:
    if type(value) is not dict or not _text(value.get("href")):
        return False
    return _item_asset({"type": "any", "roles": []} | {k: value[k] for k in value if k != "href"})


def _link(value: Any) -> bool:
    return (
        type(value) is dict
        and all(_text(value.get(key)) for key in ("rel", "href"))
        and all(_text(value[key]) for key in ("type", "title") if key in value)
    )


def _publication(value: Any) -> bool:
    return (
        type(value) is dict
        and ("doi" not in value or _matching(_DOI)(value["doi"]))
        and _text(value.get("citation", "any"))
    )


def _polarizations(value: Any) -> bool:
    is_list = _list_of(_one_of("HH VV HV VH LH LV RH RV CH CV"))(value)
    return is_list and 0 < len(value) == len(set(value))


def _mapping_of(rule: Rule) -> Rule:
    return lambda value: type(value) is dict and bool(value) and all(map(rule, value.values()))


def _never(value: Any) -> bool:
    return False


_RULES: dict[str, Rule] = {
    **dict.fromkeys(("title", "description", "platform", "constellation", "mission"), _text),
    **dict.fromkeys(("unit", "proj:code", "proj:wkt2"), _text),
    **dict.fromkeys(("keywords", "instruments"), _list_of(_text)),
    **dict.fromkeys(("created", "updated"), _time),
    "license": _matching(_LICENSE),
    "data_type": _matching(_DATA_TYPE),
    "gsd": lambda value: _number(value) and value > 0,
    "nodata": lambda value: _number(value) or value in ("nan", "inf", "-inf"),
    "providers": _list_of(_provider),
    "item_assets": lambda value: type(value) is dict and all(map(_item_asset, value.values())),
    "bands": _list_of(_band),
    "eo:bands": lambda value: _list_of(_eo_band)(value) and bool(value),
    "proj:shape": _list_of(lambda value: type(value) is int, 2),
    "proj:transform": _list_of(_number, 6, 9),
    "proj:bbox": _list_of(_number, 4, 6),
    "alternate": _mapping_of(lambda value: _text(value) or _asset(value)),
    **dict.fromkeys(("deprecated", "experimental"), lambda value: type(value) is bool),
    **_each(_between(0, 100), "eo", "cloud_cover snow_cover"),
    **_each(_between(0), "eo", "center_wavelength full_width_half_max solar_illumination"),
    "eo:common_name": _one_of(_COMMON_NAMES),
    **_each(_number, "raster", "scale offset spatial_resolution"),
    "raster:bits_per_sample": _between(1, whole=True),
    "raster:sampling": _one_of("area point"),
    **_each(_text, "sar", "instrument_mode product_type"),
    **_each(_between(0), "sar", "center_frequency bandwidth looks_equivalent_number"),
    **_each(_between(0), "sar", "resolution_range resolution_azimuth"),
    **_each(_between(0), "sar", "pixel_spacing_range pixel_spacing_azimuth"),
    **_each(_between(0, whole=True), "sar", "looks_range looks_azimuth"),
    "sar:frequency_band": _one_of("P L S C X Ku K Ka"),
    "sar:observation_direction": _one_of("left right"),
    "sar:polarizations": _polarizations,
    "sar:beam_ids": _list_of(_text),
    **_each(_between(1, whole=True), "sat", "absolute_orbit relative_orbit"),
    "sat:platform_international_designator": _text,
    "sat:orbit_state": _one_of("ascending descending geostationary"),
    "sat:anx_datetime": _time,
    "sci:doi": _matching(_DOI),
    "sci:citation": _text,
    "sci:publications": _list_of(_publication),
    **_each(_between(0, 90), "view", "off_nadir incidence_angle"),
    **_each(_between(0, 360), "view", "azimuth sun_azimuth"),
    "view:sun_elevation": _between(-90, 90),
    # An item's and an asset's own keys, which GeoParquet and filters put beside the properties.
    **dict.fromkeys(("id", "type", "collection", "geometry", "bbox", "links", "assets"), _never),
    **dict.fromkeys(("properties", "href", "roles", "statistics"), _never),
    **dict.fromkeys(("stac_version", "stac_extensions"), _never),
}
_RULES_BY_PLACE = {
    "item": _RULES,
    "collection": _RULES
    | {"links": _list_of(_link), "assets": _mapping_of(_asset), "stac_extensions": _list_of(_text)},
}


def has_rule(name: str) -> bool:
    return name in _RULES or name.startswith(_EXTENSIONS)


def is_valid(name: str, value: Any, place: str = "item") -> bool:
    rule = _RULES_BY_PLACE[place].get(name)
    return rule(value) if rule else not name.startswith(_EXTENSIONS)


def stac_name(name: str, value: Any, place: str = "item") -> str:
    """Return a facet's name in STAC: its own, or `scanner:NAME` where STAC means another thing."""
    return name if is_valid(name, value, place) else f"scanner:{name}"


def stac_summaries(summaries: Mapping[str, Any]) -> Facets:
    """Name each summary, a list of values or a range, as the items name its facet."""
    found = {}
    for name, summary in summaries.items():
        if summary:
            values = list(summary.values()) if isinstance(summary, dict) else summary
            is_own = is_valid(name, values) or all(is_valid(name, each) for each in values)
            found[name if is_own else f"scanner:{name}"] = summary
    return found
