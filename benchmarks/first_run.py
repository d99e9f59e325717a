"""A first run on 100,000 files, beside stac-generator doing the extraction alone."""

import json

from harness import folder, side_by_side, stac_generator, timed, verdict
from trees import DATES, FOLDERS, cmip6_tree, first_run, write_config


def peer_run(tree, count):
    work = folder("first-run-peer")
    dates = [
        {"input_term": f"${key}", "format": "%Y%m", "output_key": key}
        for key in ("start_datetime", "end_datetime")
    ]
    methods = [{"method": "regex", "inputs": {"regex": each}} for each in (FOLDERS, DATES)]
    methods.append({"method": "iso_date", "inputs": {"date_terms": dates}})
    recipe = {"type": "item", "paths": [str(tree)], "extraction_methods": methods}
    (work / "recipes").mkdir()
    (work / "recipes/cmip6.yml").write_text(json.dumps(recipe))
    config = {
        "generator": "item",
        "recipes_root": "recipes",
        "inputs": [{"name": "file_system", "conf": {"path": str(tree)}}],
        "outputs": [{"name": "text_file", "conf": {"filepath": "out.txt"}}],
        "failed_outputs": [{"name": "standard_out"}],
    }
    (work / "config.yml").write_text(json.dumps(config))
    timing = timed([stac_generator(), "--conf", "config.yml"], cwd=work)
    with open(work / "out.txt") as lines:
        assert sum("-12-01T00:00:00" in line for line in lines) == count
    return timing


def compare(count):
    tree = cmip6_tree(count)
    config = write_config(tree, "first-run")
    ours, theirs = side_by_side(
        f"First run, {count:,} files",
        {
            "scanner run": lambda: first_run(config, added=count, items=count // 10),
            "stac-generator 2.0.3": lambda: peer_run(tree, count),
        },
    ).values()
    return theirs.seconds / ours.seconds


if __name__ == "__main__":
    compare(100)
    verdict("times faster", compare(100_000), least=8)
