"""Methods that turn facets into times."""

import attrs

from scanner_builtins.methods.facets import facet_named
from scanner_core import Asset, ExtractionMethod, Facets, hookimpl, option, to_time

_FORMAT = "A strptime format. A value that does not fit it is read year first."
_PARTS = {"year": "", "month": "-", "day": "-", "hour": "T", "minute": ":", "second": ":"}
"""Each part of a time, and what stands before it."""


@attrs.frozen
class IsoDate(ExtractionMethod):
    """Writes facets as RFC 3339 times in UTC. A value that is no time fails the asset.

    A partial date is its period's last second in `end_datetime`, and its first elsewhere.
    """

    date_keys: list[str] = option("The facets.", also=["date_key"])
    format: str | None = option(_FORMAT, None)

    hooks_version = 1
    result_version = 1

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> None:
        problems = []
        for key in self.date_keys:
            if (value := facets.get(key)) is not None:
                try:
                    facets[key] = to_time(value, end=key == "end_datetime", format=self.format)
                except ValueError as error:
                    del facets[key]
                    problems += [f"{key}: {error}"] if value != "" else []
        if problems:
            raise ValueError("; ".join(problems))


@attrs.frozen
class DateCombinator(ExtractionMethod):
    """Makes a time of the facets year, month, day, hour, minute and second, as far as they go."""

    output_key: str = option("The facet to set.", "datetime")
    destructive: bool = option("Take the parts away.", True)
    format: str | None = option(_FORMAT + " The parts are joined as in %Y-%m-%dT%H:%M:%S.", None)

    hooks_version = 1
    result_version = 1

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets | None:
        text, key = "", facet_named(self.output_key)
        for part, separator in _PARTS.items():
            if facets.get(part) in (None, ""):
                break
            text += f"{separator}{facets[part]:0>2}"
        if not text:
            return None
        time = to_time(text, end=key == "end_datetime", format=self.format)
        for part in _PARTS if self.destructive else ():
            facets.pop(part, None)
        return {key: time}
