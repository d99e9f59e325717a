"""The rate at which the one coordinator saturates, and the catalog's bytes for each asset.

However many workers there are, the coordinator does its share alone. So assets divided by its own
processor time is the rate that no number of workers can pass.
"""

import json
import subprocess
import sys

from harness import folder, prepared
from scale_setup import netcdf_bytes
from trees import cmip6_tree, write_config

MEASURED = """
import json, resource, sys, time
import scanner_core
config = scanner_core.load_config(sys.argv[1])
before, start = time.process_time(), time.perf_counter()
summary = scanner_core.run(config)
assert not (summary.failed or summary.problems), summary
seconds = time.process_time() - before, time.perf_counter() - start
megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
print(json.dumps([summary.added, summary.unchanged, *seconds, megabytes]))
"""


def measure(title, count, config):
    path = folder("scale") / "config.yml"
    path.write_text(json.dumps(config | {"catalog": "catalog.db", "outputs": []}))
    for label, expected in (("first run", [count, 0]), ("rescan", [0, count])):
        output = subprocess.check_output([sys.executable, "-c", MEASURED, path])
        *counts, busy, seconds, megabytes = json.loads(output)
        assert counts == expected, counts
        size = sum(file.stat().st_size for file in path.parent.glob("catalog.db*"))
        print(
            f"{title:30}{count:>9,} {label:10}{seconds:6.1f} s{count / busy:>11,.0f}"
            f"{megabytes:7.0f}{size / count:8,.0f}",
            flush=True,
        )


def names(count):
    config = json.loads(write_config(cmip6_tree(count), "scale").read_text())
    measure("CMIP6 names, 10 to an item", count, config)


def tree_of(name, count, content):
    def make(root):
        for number in range(count):
            (place := root / f"{number // 10_000}/{number // 20}").mkdir(
                parents=True, exist_ok=True
            )
            (place / f"{number}.{name}").write_bytes(content(number))

    return {"name": "file_system", "path": str(prepared(f"scale-{name}-{count}", make))}


def headers(count):
    data = netcdf_bytes(folder("scale") / "sample.nc", 2, 8)
    source = tree_of("nc", count, lambda _: data) | {"workflow": "default"}
    measure("NetCDF headers, 1 to an item", count, {"inputs": [source]})


def contents(count):
    source = tree_of("py", count, lambda number: b"import os\n\nNUMBER = %d\n" % number)
    workflow = {
        "indexers": ["mimetype"],
        "facets": {
            "extraction_methods": [
                {"name": "regex", "inputs": {"regex": r"/(?P<folder>\d+)/[^/]+$"}}
            ],
            "aggregation_facets": ["folder"],
        },
    }
    config = {"inputs": [source | {"workflow": "code"}], "workflows": {"code": workflow}}
    measure("Contents, 20 to an item", count, config)


if __name__ == "__main__":
    print(f"{'':30}{'assets':>9}{'':11}{'wall':>8}{'limit/s':>11}{'MB':>7}{'B/asset':>8}")
    names(100_000)
    names(1_000_000)
    headers(10_000)
    contents(20_000)
    contents(200_000)
