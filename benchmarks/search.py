"""A search of the CMIP5 listing beside intake-esm, and the server's growth with the catalog."""

import csv
import gzip
import json
import os
import random
import re
import statistics
import sys
from collections import Counter
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path

from harness import REPEATS, SCANNER, WORK, peer, prepared, side_by_side, timed, verdict
from serving import served

from scanner_core import Catalog

WANTED = {"model": "CanESM2", "experiment": "historical", "variable": "tas"}
COLUMNS = "product institute model experiment frequency realm cmor_table ensemble variable version"
PEER_SEARCH = """
import json, sys, intake_esm
found = intake_esm.esm_datastore(sys.argv[1]).search(**json.loads(sys.argv[2]))
print("\\n".join(found.df["path"]))
"""
PAGES = {
    "items": "/api/search",
    "items, one facet": "/api/search?f.experiment=rcp85",
    "items, two facets and a time": "/api/search?f.realm=atmos&f.variable=tas&time=1990/2005",
    "assets": "/api/search?namespace=assets",
    "assets, one facet": "/api/search?namespace=assets&f.experiment=rcp85",
    "items, a word": "/api/search?text=hadgem",
    "STAC, a filter (no counts)": "/stac/search?filter=experiment%3D%27rcp85%27",
}


def cmip5_paths():
    if not (folder := os.environ.get("SCANNER_REAL_DATA")):
        sys.exit("Set SCANNER_REAL_DATA to a folder that has paths/cmip5.txt.gz.")
    with gzip.open(Path(folder, "paths/cmip5.txt.gz"), "rt") as lines:
        yield from map(str.strip, lines)


def catalog_of(name, paths):
    def scan(folder):
        with open(folder / "listing.txt", "w") as listing:
            listing.writelines(f"{path}\n" for path in paths)
        command = [SCANNER, "scan", "--listing", "listing.txt", "--workflow", "cmip5", "--quiet"]
        timed(command, cwd=folder, allowed=(0, 1))  # A few real names hold impossible dates.

    return prepared(name, scan) / "scanner.db"


def esm_catalogue(catalog):
    """Write the same assets and facets as plain CSV, which intake-esm reads fastest."""

    def write(folder):
        names = [*COLUMNS.split(), "start_datetime", "end_datetime"]
        with Catalog(catalog) as opened, open(folder / "cmip5.csv", "w", newline="") as file:
            bodies = (record.body for record in opened.records("assets"))
            rows = ([*map(body["properties"].get, names), body["location"]] for body in bodies)
            csv.writer(file).writerows(chain([[*names, "path"]], rows))
        description = {
            "esmcat_version": "0.1.0",
            "id": "cmip5",
            "description": "CMIP5",
            "catalog_file": str(folder / "cmip5.csv"),
            "attributes": [{"column_name": name} for name in names],
            "assets": {"column_name": "path", "format": "netcdf"},
            "aggregation_control": {
                "variable_column_name": "variable",
                "groupby_attrs": ["institute", "model", "experiment", "frequency"],
                "aggregations": [{"type": "union", "attribute_name": "variable"}],
            },
        }
        (folder / "cmip5.json").write_text(json.dumps(description))

    return prepared("search-esm", write) / "cmip5.json"


def delete_indexes(catalog):
    for index in Path(f"{catalog}.d").glob("search-*"):
        index.unlink()


def beside_intake_esm():
    catalog = catalog_of("search-cmip5", cmip5_paths())
    python, catalogue = peer("intake-esm", "intake-esm") / "python", esm_catalogue(catalog)
    ours = [SCANNER, "search", "--catalog", catalog, *map("=".join, WANTED.items())]
    expected = sorted(filter(re.compile("/tas_[^_]+_CanESM2_historical_").search, cmip5_paths()))
    assert expected

    def checked(command):
        timing = timed(command, stdout=WORK / "search.txt")
        assert sorted((WORK / "search.txt").read_text().split()) == expected
        return timing

    def first(run, command):
        delete_indexes(catalog)
        return run(command)

    where = " AND ".join(f"{name} IN ('{value}')" for name, value in WANTED.items())
    _, _, first_search, later_search, intake_esm = side_by_side(
        "A search on three facets, as a whole process",
        {
            "first search, of items": lambda: first(timed, ours),
            "first search that reads every asset": lambda: first(
                checked, [*ours[:4], "--where", where, "--paths"]
            ),
            "first search, with --paths": lambda: first(checked, [*ours, "--paths"]),
            "later search, with --paths": lambda: checked([*ours, "--paths"]),
            "intake-esm": lambda: checked(
                [python, "-c", PEER_SEARCH, catalogue, json.dumps(WANTED)]
            ),
        },
        repeats=2 * REPEATS + 1,
    ).values()
    verdict("first search, share of its time", first_search.seconds / intake_esm.seconds, most=1)
    verdict("later search, times faster", intake_esm.seconds / later_search.seconds, least=10)


def memory():
    """Index every field of records that each have 100 kB of text, for two sizes of catalog."""

    def scan(folder, count):
        chance = random.Random(0)
        with open(folder / "rows.jsonl", "w") as rows:
            for number in range(count):
                history = chance.randbytes(44_000).hex(" ", 4) + f" step{number}x"
                print(json.dumps({"location": f"/d/{number}", "history": history}), file=rows)
        source = {"name": "read_json_lines", "path": "rows.jsonl", "workflow": "rows"}
        config = {"inputs": [source], "workflows": {"rows": {}}}
        (folder / "scanner.yml").write_text(json.dumps(config))
        timed([SCANNER, "run", "scanner.yml"], cwd=folder)

    print("\nA first text search, which indexes everything")
    peaks = []
    for count in (1000, 2000):
        folder = prepared(f"search-prose-{count}", partial(scan, count=count))
        delete_indexes(folder / "scanner.db")
        command = [SCANNER, "search", "--text", "step7x", "--paths"]
        timing = timed(command, cwd=folder, stdout=WORK / "search.txt")
        assert (WORK / "search.txt").read_text() == "/d/7\n"
        print(f"  {f'{count // 10} MB of attributes':44}{timing}")
        peaks.append(timing.megabytes)
    verdict("growth of memory", peaks[1] / peaks[0], most=1.2)


@contextmanager
def checked_server(paths):
    with served("--catalog", catalog_of(f"search-{len(paths)}", paths)) as get:
        _, page = get(PAGES["assets"])
        counts = next(dict(each["values"]) for each in page["facets"] if each["name"] == "ensemble")
        assert page["total"] == len(paths)
        assert counts == Counter(path.rpartition("/")[2].split("_")[4] for path in paths)
        get(PAGES["items"])
        yield get


def growth(paths):
    """Compare whole folders from all over the listing with ten copies, as other products."""
    folders = {}
    for path in paths:
        if re.search(r"/cmip5/output.*/v\d+/.*_r\d+i\d+p\d+_[\d-]+\.nc$", path):
            folders.setdefault(os.path.dirname(path), []).append(path)
    small = [path for n, each in enumerate(folders.values()) if n % 3 == 0 for path in each]
    small = small[:100_000]
    large = [
        path.replace("/cmip5/output", f"/cmip5/copy{n}-output") for n in range(10) for path in small
    ]
    with checked_server(large) as second, checked_server(small) as first:
        print(f"\nA first page with its counts, {len(small):,} and {len(large):,} assets")
        for name, url in PAGES.items():
            pairs = [(first(url)[0], second(url)[0]) for _ in range(20 * REPEATS + 1)]
            few, many = map(statistics.median, zip(*pairs, strict=True))
            verdict(
                f"{name:32}{few * 1000:6.1f} ms {many * 1000:6.1f} ms, growth", many / few, most=3
            )


if __name__ == "__main__":
    beside_intake_esm()
    memory()
    growth(cmip5_paths())
