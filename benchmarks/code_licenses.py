"""Licences beside ScanCode's, over (file, SPDX id) pairs. Arguments: seeds of other samples."""

import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from code_samples import facets_by_path, sample, scancode_command
from harness import verdict


def scancode_pairs(tree):
    # Kept, as it takes minutes.
    if not (saved := Path(f"{tree}.scancode.json")).exists():
        subprocess.run(scancode_command(tree, f"{saved}.part"), check=True)
        Path(f"{saved}.part").rename(saved)
    return {
        (file["path"], word)
        for file in json.loads(saved.read_text())["files"]
        for word in re.findall(r"[^\s()]+", file["detected_license_expression_spdx"] or "")
        if word not in ("AND", "OR", "WITH") and not word.startswith("LicenseRef")
    }


def compare(seed):
    tree = sample(600, seed)
    theirs, found = scancode_pairs(tree), facets_by_path(tree)
    ours = {(path, id) for path, facets in found.items() for id in facets.get("licenses", ())}
    both = len(ours & theirs)
    print(f"\nSample {seed}: {len(found)} files, {both} pairs agree")
    for label, pairs in (("only Scanner", ours - theirs), ("only ScanCode", theirs - ours)):
        commonest = Counter(f"{id} in {path.partition('/')[0]}" for path, id in pairs).most_common(
            4
        )
        print(f"  {label}: {len(pairs)}, most often", "; ".join(f"{n} {k}" for k, n in commonest))
    verdict("precision, %", 100 * both / len(ours), least=95)
    verdict("recall, %", 100 * both / len(theirs), least=90)


if __name__ == "__main__":
    for seed in sys.argv[1:] or ["3"]:
        compare(int(seed))
