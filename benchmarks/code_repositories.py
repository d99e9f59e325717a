"""The names and licences of 20 public repositories, and the languages of files with no name.

SCANNER_REPOSITORIES names a folder with a clone of each, under its own name. No rule was tuned
to them. The expected names and licences are model-labelled; a file's label is its suffix.
"""

import hashlib
import os
import random
import sys
from collections import Counter, defaultdict
from pathlib import Path

from code_samples import facets_by_path
from harness import SCANNER, folder, timed, verdict

from scanner_core import Catalog, storage_at

EXPECTED = {
    "adrienverge/yamllint": ("yamllint", "GPL-3.0-or-later"),
    "apache/commons-cli": ("Apache Commons CLI", "Apache-2.0"),
    "benjaminp/six": ("six", "MIT"),
    "dtolnay/anyhow": ("anyhow", "Apache-2.0 MIT"),
    "expressjs/morgan": ("morgan", "MIT"),
    "gabime/spdlog": ("spdlog", "MIT"),
    "google/leveldb": ("leveldb", "BSD-3-Clause"),
    "gorilla/mux": ("github.com/gorilla/mux", "BSD-3-Clause"),
    "hashicorp/go-version": ("github.com/hashicorp/go-version", "MPL-2.0"),
    "jonas/tig": ("tig", "GPL-2.0-or-later"),
    "JuliaIO/JSON.jl": ("JSON", "MIT"),
    "pallets/itsdangerous": ("itsdangerous", "BSD-3-Clause"),
    "rack/rack": ("rack", "MIT"),
    "redis/hiredis": ("hiredis", "BSD-3-Clause"),
    "ruby/rake": ("rake", "MIT"),
    "Seldaek/monolog": ("monolog/monolog", "MIT"),
    "sharkdp/hyperfine": ("hyperfine", "Apache-2.0 MIT"),
    "sindresorhus/ky": ("ky", "MIT"),
    "square/javapoet": ("JavaPoet", "Apache-2.0"),
    "tidyverse/glue": ("glue", "MIT"),
}
LANGUAGES = {
    ".c": "C", ".cc": "C++", ".cpp": "C++", ".go": "Go", ".java": "Java", ".jl": "Julia",
    ".js": "JavaScript", ".php": "PHP", ".py": "Python", ".R": "R", ".rb": "Ruby", ".rs": "Rust",
    ".sh": "Bash", ".ts": "TypeScript",
}  # fmt: skip
COUNT = 1000


def projects(catalog):
    found = {
        Path(facets["repository"]).name: facets
        for facets in (record.body["properties"] for record in catalog.records("items"))
    }
    right = 0
    for repository, (name, ids) in EXPECTED.items():
        facets = found[repository.partition("/")[2]]
        own = facets.get("license", [])
        ours = facets["name"], own if isinstance(own, str) else " ".join(sorted(own))
        right += ours == (name, ids)
        if ours != (name, ids):
            print(f"  {repository}: {ours}, expected {name, ids}")
    verdict("projects with the right name and licence", right, least=19)


def nameless(catalog):
    """Take files from each language in turn, so that no language outweighs the others."""
    by_language, tree, labels = defaultdict(list), folder("code-nameless"), {}
    for body in (record.body for record in catalog.records("assets")):
        if body.get("extension") in LANGUAGES and body["size"]:
            by_language[LANGUAGES[body["extension"]]].append(body["location"])
    turns = []
    for language, uris in by_language.items():
        random.Random(1).shuffle(uris)
        turns += [(turn, language, uri) for turn, uri in enumerate(uris)]
    for _, language, uri in sorted(turns):
        if len(labels) < COUNT:
            with storage_at(uri).open(uri, None) as file:
                sha1 = hashlib.sha1(data := file.read()).hexdigest()
            (tree / sha1).write_bytes(data)
            labels[sha1] = language
    found = facets_by_path(tree)
    pairs = Counter((label, found[sha1].get("language")) for sha1, label in labels.items())
    print(f"\n{len(labels)} files with no name: {dict(Counter(labels.values()))}")
    print("  misses:", [(*pair, n) for pair, n in pairs.most_common() if pair[0] != pair[1]])
    right = sum(n for (label, ours), n in pairs.items() if ours == label)
    wrong = sum(n for (label, ours), n in pairs.items() if ours not in (label, None))
    verdict("right language, %", 100 * right / len(labels), least=85)
    verdict("wrong language, %", 100 * wrong / len(labels), most=3)


if __name__ == "__main__":
    if not (clones := os.environ.get("SCANNER_REPOSITORIES")):
        print("Skipped: set SCANNER_REPOSITORIES to a folder with clones of", *EXPECTED)
        sys.exit()
    path = folder("code-repositories") / "scanner.db"
    uris = [f"git+file://{Path(clones, name.partition('/')[2]).absolute()}" for name in EXPECTED]
    print(timed([SCANNER, "scan", *uris, "--workflow", "code", "--quiet", "--catalog", path]))
    with Catalog(path) as catalog:
        projects(catalog)
        nameless(catalog)
