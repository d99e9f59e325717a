"""Rescans and header reads on a file system where every call waits. Needs a C compiler."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import headers
from harness import SCANNER, folder, side_by_side, timed, verdict
from trees import cmip6_tree, first_run, write_config

COUNT = 20_000

THREADED_WALK = """
import os, sys
from concurrent.futures import ThreadPoolExecutor

def children(folder):
    return [(each.path, each.is_dir()) for each in os.scandir(folder)]

with ThreadPoolExecutor(32) as pool:
    folders, files = [sys.argv[1]], []
    while folders:
        found = [each for some in pool.map(children, folders) for each in some]
        folders = [path for path, is_folder in found if is_folder]
        files += [path for path, is_folder in found if not is_folder]
    shares = [files[start::32] for start in range(32)]
    assert sum(pool.map(lambda share: len(list(map(os.stat, share))), shares)) == int(sys.argv[2])
"""


def compiled_library():
    library, source = folder("delay") / "delay.so", Path(__file__).with_name("delay.c")
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    return library


def delayed(library, root, milliseconds):
    """Return the start of a command line."""
    delay = f"DELAY_MICROSECONDS={milliseconds * 1000}"
    return ["env", f"LD_PRELOAD={library}", f"DELAY_ROOT={root}", delay]


def counted(command, work, **expected):
    timing = timed([*command, "--summary", work / "summary.json"], cwd=work)
    counts = json.loads((work / "summary.json").read_text())
    assert {name: counts[name] for name in expected} == expected, counts
    return timing


def rescan(library, shape, per_folder):
    tree = cmip6_tree(COUNT, per_folder)
    first_run(config := write_config(tree, "slow-rescan"))
    slowly = delayed(library, tree, 1)
    walk, ours = side_by_side(
        f"Rescan of {COUNT:,} files at 1 ms a call, {shape}",
        {
            "a bare walk on 32 threads": lambda: timed(
                [*slowly, sys.executable, "-c", THREADED_WALK, tree, COUNT]
            ),
            "scanner run": lambda: counted(
                [*slowly, SCANNER, "run", config], config.parent, unchanged=COUNT
            ),
        },
    ).values()
    verdict("times the walk", ours.seconds / walk.seconds, most=2)


def read_headers(library, count):
    tree = headers.tree(count)

    def scan(*prefix):
        command = [*prefix, SCANNER, "scan", tree]
        return counted(command, folder("slow-headers"), added=count, failed=0, no_time=0)

    local, slow = side_by_side(
        f"scanner scan of {count:,} NetCDF-4 files",
        {"local disk": scan, "5 ms a call": partial(scan, *delayed(library, tree, 5))},
    ).values()
    verdict("times as long", slow.seconds / local.seconds, most=2)


if __name__ == "__main__":
    library = compiled_library()
    rescan(library, "ten to a folder", 10)
    rescan(library, "all in one folder", COUNT)
    read_headers(library, 2000)
