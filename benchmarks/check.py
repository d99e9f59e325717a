"""`scanner check` on trees of 1,000 and 1,000,000 files, in two shapes."""

import json
from functools import partial

from harness import SCANNER, side_by_side, timed, verdict
from trees import cmip6_tree, write_config


def check(config, models):
    report = config.with_name("report.json")
    timing = timed([SCANNER, "check", config, "--json"], stdout=report)
    [found] = json.loads(report.read_text())
    assert [step["matched"] for step in found["steps"]] == [200, 200], found
    # The sample must reach all of the top branches, or a quick check would mean nothing.
    assert {each["name"]: each["distinct"] for each in found["facets"]}["source_id"] == models
    return timing


if __name__ == "__main__":
    for shape, per_folder in (("ten to a folder", 10), ("all in one folder", None)):
        runs = {}
        for count in (1000, 1_000_000):
            config = write_config(cmip6_tree(count, per_folder or count), f"check-{count}")
            models = max(1, count // 10_000) if per_folder else 1
            runs[f"{count:,} files"] = partial(check, config, models)
        small, large = side_by_side(f"scanner check, {shape}", runs).values()
        verdict("times as long", large.seconds / small.seconds, most=3)
