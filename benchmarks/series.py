"""Series in NCAR's listing of CESM files: how true they are, and their cost beside `cmip6`.

It needs SCANNER_REAL_DATA. Times are CPU seconds with one worker, so a busy machine matters little.
"""

import csv
import gzip
import os
import re
import resource
from collections import defaultdict
from pathlib import Path

from harness import REPEATS, SCANNER, folder, timed, verdict

from scanner_core import Catalog, time_range


def scan(listing, workflow):
    """Return the catalog of a first scan, and the CPU seconds that it took."""
    work, before = folder("series-scan"), resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [SCANNER, "scan", "-q", "--workers", 1, "--listing", listing, "--workflow", workflow]
    timed(command, cwd=work)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return work / "scanner.db", sum(after[:2]) - sum(before[:2])


def judge(catalog, ranges):
    """Compare items and times with the listing's own `date_range` of each path."""
    datasets, right = defaultdict(set), 0
    with Catalog(catalog) as opened:
        for record in opened.records("assets"):
            path, stamps = record.body["location"], ranges[record.body["location"]]
            datasets[record.body["item_id"]].add(path.replace(stamps, ""))
            times = [
                re.sub(r"\D", "", each) for each in time_range(record.body["properties"]) or ""
            ]
            ends = stamps.replace("Z", "").split("-")
            right += len(times) == 2 and all(map(str.startswith, times, ends))
    count = len(set().union(*datasets.values()))  # A few paths are in dot-folders, and hidden.
    verdict("items that mix datasets", sum(len(each) > 1 for each in datasets.values()), most=0)
    verdict(f"items for each of {count:,} datasets", len(datasets) / count, most=1.02)
    verdict("share of assets with their range", right / len(ranges), least=0.99)


def main():
    paths = Path(os.environ["SCANNER_REAL_DATA"], "paths")
    with gzip.open(paths / "cesm1-le.csv.gz", "rt") as file:
        rows = {row["path"]: row["date_range"] for row in csv.DictReader(file)}
    # With another word for the model, no preset knows the names and the general rule applies.
    renamed = {re.sub(r"\.(\w+\.h)", r".x\1", path): stamps for path, stamps in rows.items()}
    cmip6 = paths / "cmip6.txt.gz"
    count = len(gzip.decompress(cmip6.read_bytes()).split())
    usual = min(scan(cmip6, "cmip6")[1] for _ in range(REPEATS)) / count
    print(f"The preset cmip6 on its own listing: {usual * 1e6:.0f} µs a path")
    for title, ranges in (("The preset cesm, detected", rows), ("The general rule", renamed)):
        listing = folder("series-listing") / "paths.txt"
        listing.write_text("\n".join(ranges))
        runs = [scan(listing, "default") for _ in range(REPEATS)]
        each = min(seconds for _, seconds in runs) / len(ranges)
        print(f"\n{title}: {each * 1e6:.0f} µs a path")
        judge(runs[-1][0], ranges)
        verdict("times the cost of cmip6", each / usual, most=2)


if __name__ == "__main__":
    main()
