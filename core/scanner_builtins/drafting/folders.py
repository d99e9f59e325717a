"""A step for each depth of folders."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from scanner_builtins.drafting.facets import Column, DraftStep, Namer, literal
from scanner_builtins.drafting.stamps import MONTH, RECENT, dated

_MOST_LAYOUTS = 8
_NEARLY_ALL = 0.995
_RESERVED = ("datetime", "start_datetime", "end_datetime", "bbox", "geometry")
# Each part of a time, with the parts that it may follow, its pattern and its numbers.
_TIME_PARTS = (
    ("year", [None], r"\d{4}", RECENT),
    ("month", ["year"], r"\d\d?", range(1, 13)),
    ("month", ["year"], MONTH, None),
    ("day_of_year", ["year"], r"\d{3}", range(1, 367)),
    ("day", ["month"], r"\d\d?", range(1, 32)),
    ("hour", ["day", "day_of_year"], r"\d\d", range(24)),
)


def folder_steps(
    uris: Sequence[str], roots: Sequence[str], namer: Namer, has_time: Collection[int]
) -> list[DraftStep]:
    """Return the commonest layout first. `has_time` holds the assets whose names have a date."""
    layouts: dict[tuple[str, int], dict[int, list[str]]] = defaultdict(dict)
    for number, uri in enumerate(uris):
        root = next(each for each in roots if uri.startswith(each))
        folders = uri[len(root) :].split("/")[:-1]
        layouts[root, len(folders)][number] = folders
    steps: list[DraftStep] = []
    for (root, depth), paths in sorted(layouts.items(), key=lambda each: -len(each[1])):
        step = DraftStep(list(paths))
        needs_time = sum(number in has_time for number in paths) < _NEARLY_ALL * len(paths)
        levels = [
            _level(step, {n: folders[at] for n, folders in paths.items()}, at, namer, needs_time)
            for at in range(depth)
        ]
        step.pattern = f"^{literal(root)}{''.join(f'{each}/' for each in levels)}[^/]+$"
        if needs_time and not step.gives_time:
            _combine(step)
        if (step.facets or step.time_parts) and len(steps) < _MOST_LAYOUTS:
            steps.append(step)
    return steps


def _level(step: DraftStep, column: Column, at: int, namer: Namer, needs_time: bool) -> str:
    name, start = f"level{at + 1}", ""
    keys = {"".join(re.findall(r"^[A-Za-z]\w*=", each, re.ASCII)) for each in column.values()}
    if len(keys) == 1 and (start := keys.pop()):  # As in station=oban.
        column = {number: each[len(start) :] for number, each in column.items()}
        name = name if start[:-1] in _RESERVED else start[:-1]
    last = step.time_parts[-1] if step.time_parts else None
    for part, follows, pattern, allowed in _TIME_PARTS:
        fitting = [each for each in column.values() if re.fullmatch(pattern, each)]
        count = sum(allowed is None or int(each) in allowed for each in fitting)
        if last in follows and count >= _NEARLY_ALL * len(column) and part not in step.facets:
            step.time_parts.append(namer.note(part, column))
            return f"{start}(?P<{part}>{pattern})"
    for form, found in dated(column) if "date" not in step.facets + step.time_parts else ():
        if len(found) >= _NEARLY_ALL * len(column):
            step.time_parts.append(namer.note("date", column))
            if not needs_time:
                return f"{start}(?P<date>[^/]+)"
            step.read_dates(form.keys, form.format)
            before = r"[^/]*?(?<!\d)" if any(each.start() for each in found.values()) else ""
            after = (
                r"(?!\d)[^/]*" if any(each.end() < each.endpos for each in found.values()) else ""
            )
            return f"{start}(?P<date>{before}{form.pattern}{after})"
    return start + namer.group(step, column, "[^/]+", name)


def _combine(step: DraftStep) -> None:
    if "day_of_year" in step.time_parts:
        inputs = {"key_list": ["year", "day_of_year"], "output_key": "datetime"}
        step.post_processors.append(
            {"name": "string_join", "inputs": inputs | {"destructive": False}}
        )
        step.read_dates(["datetime"], "%Y%j")
    elif "year" in step.time_parts:
        step.post_processors.append({"name": "date_combinator", "inputs": {"destructive": False}})
        step.gives_time = True
