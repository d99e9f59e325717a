"""The catalog's bytes for each asset, and its growth to 10,000,000 named assets."""

import json
import os
import shutil
from functools import partial
from pathlib import Path

import headers
from harness import SCANNER, folder, prepared, side_by_side, timed, verdict
from trees import cmip6_names, first_run, write_config


def bytes_for_each(label, most, *arguments):
    work = folder("catalog-size")
    scan = [SCANNER, "scan", "--quiet", "--summary", "summary.json", *arguments]
    timed(scan, cwd=work, allowed=(0, 1))  # Three CMIP5 names have a range that runs backwards.
    count = json.loads((work / "summary.json").read_text())["added"]
    verdict(f"{count:,} {label}", (work / "scanner.db").stat().st_size / count, most=most)


def listing_config(count):
    def make(root):
        with open(root / "listing.txt", "w") as file:
            file.writelines(f"/archive/{name}\n" for name in cmip6_names(count))

    path = write_config(prepared(f"listing-{count}", make) / "listing.txt", f"listed-{count}")
    config = json.loads(path.read_text()) | {"outputs": []}
    config["inputs"][0]["name"] = "text_file"
    path.write_text(json.dumps(config))
    return path


if __name__ == "__main__":
    print("\nCatalog bytes for each asset")
    listing = Path(os.environ["SCANNER_REAL_DATA"], "paths/cmip5.txt.gz").absolute()
    bytes_for_each("CMIP5 names", 450, "--listing", listing, "--workflow", "cmip5")
    bytes_for_each("NetCDF headers", 3000, headers.tree(2000))

    configs = {count: listing_config(count) for count in (1_000_000, 10_000_000)}
    runs = {f"{n:,} names": partial(first_run, config, added=n) for n, config in configs.items()}
    small, large = side_by_side("First run on a listing", runs, repeats=1).values()
    for config in configs.values():
        shutil.rmtree(config.with_name("out"))
    verdict("times as long", large.seconds / small.seconds, most=12)
    verdict("largest process, MB", large.megabytes, most=300)
