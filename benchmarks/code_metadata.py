"""Name, version, licence and authors of 50 real manifests, beside swh.indexer's translators.

Each difference is printed with its cause, where the manifest shows swh.indexer to be at fault.
"""

import json
import random
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

from code_samples import facets_by_path, files_below, roots
from harness import folder, peer, verdict

TRANSLATE = """
import json, sys
from swh.indexer.metadata_mapping import get_intrinsic_mappings
names = {"package.json": "Npm", "METADATA": "PythonPkginfo", "pom.xml": "Maven"}
found = {}
for path in sys.argv[1:]:
    with open(path, "rb") as file:
        mapping = get_intrinsic_mappings()[names[path.split("/")[-1]] + "Mapping"]
        found[path] = mapping().translate(file.read())
json.dump(found, sys.stdout)
"""


def manifests(seed):
    tree, places = folder("code-manifests"), roots()
    maven = ["/usr/share/maven-repo", Path.home() / ".m2"]
    kinds = {
        "package.json": (20, places["npm"], r"node_modules/(@[^/]+/)?[^/]+/package\.json"),
        "METADATA": (20, places["python"], r"dist-info/METADATA"),
        "pom.xml": (10, maven, r"\.pom"),
    }
    for name, (count, folders, pattern) in kinds.items():
        paths = [path for path in files_below(folders) if re.search(f"{pattern}$", str(path))]
        for number, path in enumerate(random.Random(seed).sample(paths, min(count, len(paths)))):
            (own := tree / f"{number}-{path.parent.name}").mkdir(exist_ok=True)
            shutil.copy(path, own / name)
    return tree


def values(value):
    """Return the texts in a term's value, whatever its JSON-LD shape, and licences as bare ids."""
    if isinstance(value, list):
        return set().union(*map(values, value))
    if isinstance(value, dict):
        return values([value.get(key) for key in ("id", "name", "email")])
    return {" ".join(value.removeprefix("https://spdx.org/licenses/").split())} if value else set()


def words(texts):
    return set(re.findall(r"[\w@.+-]+", " ".join(texts).lower())) - {"and", "or", "with"}


def is_one_licence(ours, theirs, source):
    """Return whether ours name, and theirs link to, the same `<license>` elements."""

    def is_named(id, element):
        """`LGPL-2.1-only` is named by `LGPL, version 2.1`."""
        parts = re.sub("-(only|or-later)$", "", id).lower().split("-")
        return all(part in element.lower() for part in parts)

    elements = re.findall(r"(?s)<license>.*?</license>", source)
    linked = [each for each in elements if any(f"<url>{url}<" in each for url in theirs)]
    return len(ours) == len(theirs) and all(
        any(is_named(id, each) for each in linked) for id in ours
    )


def fault_of_peer(ours, theirs, source):
    """Return the cause of a difference, if ours is in the manifest and holds all of theirs."""
    # Scanner gives an old id, such as LGPL-2.1, in its current form.
    written = (re.escape(re.sub("-(only|or-later)$", "", word)) for word in words(ours))
    if not all(re.search(rf"(?i)(?<!\w){word}(?!\w)", source) for word in written):
        return None
    theirs = theirs - {"UNKNOWN"}
    if any("${" in each for each in theirs):
        return "leaves a property unexpanded"
    if words(theirs) == words(ours):
        return "leaves several values in one string"
    return "misses what the manifest has" if words(theirs) < words(ours) else None


if __name__ == "__main__":
    tree = manifests(int(sys.argv[1]) if sys.argv[1:] else 3)
    found, outcomes = facets_by_path(tree), Counter()
    python = peer("swh-indexer", "swh.indexer==4.12.1") / "python"
    translated = json.loads(subprocess.check_output([python, "-c", TRANSLATE, *found], cwd=tree))
    for path, facets in sorted(found.items()):
        for term in ("name", "version", "license", "author"):
            ours = values(facets.get("codemeta", {}).get(term))
            theirs = values((translated[path] or {}).get(term))
            if ours == theirs:
                outcomes["agree"] += 1
                continue
            source = (tree / path).read_text(errors="replace")
            if term == "license" and is_one_licence(ours, theirs, source):
                outcomes["agree: one gives a licence's SPDX id, the other its URL"] += 1
                continue
            cause = fault_of_peer(ours, theirs, source)
            outcomes[outcome := f"swh.indexer {cause}" if cause else "unexplained"] += 1
            print(f"{path}, {term}: {outcome}\n  {sorted(ours)!s:.200}\n  {sorted(theirs)!s:.200}")
    print(f"\n{len(found)} manifests, {outcomes.total()} fields")
    for outcome, count in outcomes.most_common():
        print(f"  {count:4} {outcome}")
    verdict("unexplained differences", outcomes["unexplained"], most=0)
