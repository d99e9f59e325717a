"""Random samples of the source code installed on this machine, and ScanCode's view of them."""

import hashlib
import json
import os
import random
import shutil
import subprocess
import zlib
from pathlib import Path

from harness import SCANNER, folder, peer, prepared, timed

from scanner_core import Catalog

LARGEST = 200_000


def scancode():
    return peer("scancode", "scancode-toolkit==32.5.0", "pluggy==1.6.0") / "scancode"


def scancode_command(tree, output, processes=2):
    options = ["--license", "--info", "-n", processes, "--quiet", "--strip-root"]
    return [scancode(), *map(str, options), "--json", output, tree]


def roots():
    """Return the folders of each kind of code."""
    npm = subprocess.run(["npm", "root", "--global"], capture_output=True, text=True, check=True)
    return {
        "python": [scancode().parents[1] / "lib"],
        "npm": [npm.stdout.strip()],
        "debian": ["/usr/share/doc", "/usr/share/perl", "/usr/share/perl5", "/usr/lib/python3"],
        "include": ["/usr/include"],
    }


def files_below(folders):
    for root in folders:
        for parent, inner, names in os.walk(root):
            # ScanCode's own rules would be too easy a test of a matcher that uses them.
            inner[:] = sorted(set(inner) - {"__pycache__", "licensedcode"})
            yield from (Path(parent, name) for name in sorted(names) if name[0] != ".")


def sample(count, seed, *, tuning=False):
    """Return a folder of distinct files, a quarter of each kind.

    Half of all folders serve only for tuning, and the other half only for measuring.
    """

    def make(tree):
        seen = set()
        for kind, folders in roots().items():
            paths = [p for p in files_below(folders) if zlib.crc32(bytes(p.parent)) % 2 == tuning]
            random.Random(seed).shuffle(paths)
            taken = 0
            for path in paths:
                if path.is_symlink() or path.suffix == ".gz":
                    continue
                is_wanted = taken < count // 4 and 0 < path.stat().st_size <= LARGEST
                if is_wanted and (sha1 := hashlib.sha1(path.read_bytes()).digest()) not in seen:
                    seen.add(sha1)
                    taken += 1
                    # Apart, so that ScanCode cannot follow "see LICENSE" to a stranger's file.
                    (own := tree / kind / f"{taken:03}").mkdir(parents=True)
                    shutil.copy(path, own)

    return prepared(f"code-{'tuning' if tuning else 'sample'}-{count}-{seed}", make)


def scan(tree, catalog, *options, allowed=(0,)):
    """Time the `code` preset on a tree, and return the run's summary too."""
    summary = catalog.with_suffix(".json")
    command = [SCANNER, "scan", tree, "--workflow", "code", "--quiet", "--catalog", catalog]
    timing = timed([*command, "--summary", summary, *options], allowed=allowed)
    return timing, json.loads(summary.read_text())


def facets_by_path(tree):
    """Scan a tree, and return each asset's facets by its path in the tree."""
    catalog = folder("code-catalog") / "scanner.db"
    scan(tree, catalog, allowed=(0, 1))
    with Catalog(catalog) as found:
        bodies = [record.body for record in found.records("assets")]
    return {os.path.relpath(body["location"], tree): body["properties"] for body in bodies}
