"""`audit` beside `status` on the CMIP5 listing, and `verify` beside `openssl sha256`."""

import json
import os
from pathlib import Path

from harness import SCANNER, folder, prepared, side_by_side, timed, verdict

CORES = len(os.sched_getaffinity(0))
MEGABYTES_IN_FILE, FILES_FOR_CORE = 128, 16


def audit():
    listing = Path(os.environ["SCANNER_REAL_DATA"], "paths/cmip5.txt.gz")
    catalog = ["--catalog", folder("audit") / "catalog.db"]
    scan = [SCANNER, "scan", "--quiet", "--listing", listing, "--workflow", "cmip5", *catalog]
    timed(scan, allowed=(1,))  # Three of its names have a range that cannot be right.
    ours, status = side_by_side(
        "398,921 assets",
        {
            "scanner audit": lambda: timed([SCANNER, "audit", *catalog], allowed=(1,)),
            "scanner status": lambda: timed([SCANNER, "status", *catalog]),
        },
    ).values()
    verdict("times as long", ours.seconds / status.seconds, most=2)


def verify():
    def make(root):
        for number in range(FILES_FOR_CORE * CORES):
            (root / f"{number}.dat").write_bytes(os.urandom(MEGABYTES_IN_FILE << 20))

    tree, config = prepared(f"verify-{CORES}", make), folder("verify") / "config.yml"
    workflows = {"hash": {"facets": {"extraction_methods": ["checksum"]}}}
    source = {"name": "file_system", "path": str(tree), "workflow": "hash"}
    config.write_text(json.dumps({"workflows": workflows, "inputs": [source]}))
    timed([SCANNER, "run", config])
    openssl = f"ls | xargs -P {CORES} -n {FILES_FOR_CORE} openssl sha256"
    ours, theirs = side_by_side(
        f"{MEGABYTES_IN_FILE * FILES_FOR_CORE * CORES:,} MB on {CORES} cores",
        {
            "scanner verify": lambda: timed([SCANNER, "verify", config]),
            "openssl sha256": lambda: timed(["sh", "-c", openssl], cwd=tree),
        },
    ).values()
    verdict("times as long", ours.seconds / theirs.seconds, most=1.2)


if __name__ == "__main__":
    audit()
    verify()
