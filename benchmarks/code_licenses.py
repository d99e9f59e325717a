"""Licences beside ScanCode's, over (file, SPDX id) pairs. Arguments: a count and seeds."""

import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from code_samples import facets_by_path, sample, scancode_command
from harness import verdict

WRONG_IN_SCANCODE = [
    (
        ("MIT", "OpenSSL"),
        r"Licensed under the Apache License 2\.0 .{,250}openssl\.org/source/license",
        "OpenSSL 3's header grants Apache-2.0 alone. It only shares its wording with the old one.",
    ),
]
"""The ids that it reports, a pattern that the files have, and the reason. Model-labelled."""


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


def corrected(pairs, tree):
    """Return ScanCode's pairs without those that are judged wrong, and print the reasons."""
    kept = set(pairs)
    for ids, sign, why in WRONG_IN_SCANCODE:
        texts = {
            pair: (tree / pair[0]).read_text(errors="replace") for pair in kept if pair[1] in ids
        }
        wrong = {pair for pair, text in texts.items() if re.search(sign, text, re.DOTALL)}
        print(f"  ScanCode is judged wrong in {len(wrong)} pairs: {why}")
        kept -= wrong
    return kept


def compare(count, seed):
    tree = sample(count, seed)
    theirs, found = scancode_pairs(tree), facets_by_path(tree)
    ours = {(path, id) for path, facets in found.items() for id in facets.get("licenses", ())}
    both = len(ours & theirs)
    print(f"\nSample {seed}: {len(found)} files, {both} pairs agree")
    for label, pairs in (("only Scanner", ours - theirs), ("only ScanCode", theirs - ours)):
        commonest = Counter(f"{id} in {path.partition('/')[0]}" for path, id in pairs).most_common(
            4
        )
        print(f"  {label}: {len(pairs)}, most often", "; ".join(f"{n} {k}" for k, n in commonest))
    print(
        f"  as ScanCode has it: precision {both / len(ours):.1%}, recall {both / len(theirs):.1%}"
    )
    right = corrected(theirs, tree)
    verdict("precision, %", 100 * len(ours & right) / len(ours), least=95)
    verdict("recall, %", 100 * len(ours & right) / len(right), least=90)


if __name__ == "__main__":
    count, *seeds = map(int, sys.argv[1:] or ["600"])
    for seed in seeds or [3]:
        compare(count, seed)
