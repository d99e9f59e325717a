"""Units of length and angle, as UDUNITS reads them."""

from functools import lru_cache

# These spare most runs the loading of UDUNITS, and hold spellings that it lacks.
_KNOWN = {
    "m": {"m": 1.0, "meter": 1.0, "metre": 1.0, "meters": 1.0, "metres": 1.0, "km": 1000.0},
    "degree": dict.fromkeys(("degree", "degrees", "deg", "degs", "decimal degrees", "°"), 1.0),
}


@lru_cache(maxsize=256)
def unit_factor(units: str, target: str) -> float | None:
    """Return what turns values into `m` or `degree`, or None if they measure something else."""
    if known := _KNOWN[target].get(units.lower()):
        return known
    import cf_units  # type: ignore[import-untyped]

    try:
        with cf_units.suppress_errors():
            unit = cf_units.Unit(units)
    except ValueError:
        return None  # The caller reports the unit.
    # To UDUNITS an angle is a plain number, and a unit converts to its reciprocal.
    if not unit.is_convertible(target) or (target == "degree" and "rad" not in unit.definition):
        return None
    one, two = float(unit.convert(1.0, target)), float(unit.convert(2.0, target))
    return one if abs(two - 2 * one) <= 1e-9 * abs(one) else None
