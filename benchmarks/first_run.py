"""A first run on 100,000 files, beside stac-generator doing the extraction alone."""

from harness import folder, side_by_side, stac_generator, verdict
from trees import DATES, FOLDERS, cmip6_tree, first_run, write_config


def peer_run(tree, count):
    work = folder("first-run-peer")
    dates = [
        {"input_term": f"${key}", "format": "%Y%m", "output_key": key}
        for key in ("start_datetime", "end_datetime")
    ]
    methods = [{"method": "regex", "inputs": {"regex": each}} for each in (FOLDERS, DATES)]
    methods.append({"method": "iso_date", "inputs": {"date_terms": dates}})
    timing = stac_generator(work, tree, methods)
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
    verdict("times faster", compare(100_000), least=15)
