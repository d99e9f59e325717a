"""After any history, the catalog and a following output equal one fresh scan."""

import json
import os
import random
import shutil
from contextlib import suppress

import attrs
import pytest

from scanner_core import Catalog, Output, load_config, run
from scanner_core.catalog import ledger, publishing
from scanner_core.config.run_config import Sink

NAMESPACES = ("collections", "items", "assets")


@attrs.define
class Mirror(Output):
    """Follows the change log, and breaks down or refuses records at random."""

    chance: random.Random
    is_flaky: bool = True
    held: dict = attrs.Factory(dict)

    def destination(self):
        return "mirror"

    def write(self, feed):
        for batch in feed.changes():
            refused = {r.id: "no" for r in batch.records if self._fails(0.1)}
            for record in batch.records:
                if record.id not in refused and batch.deleted:
                    self.held.pop((batch.namespace, record.id), None)
                elif record.id not in refused:
                    self.held[batch.namespace, record.id] = record.json
            if self._fails(0.2):
                raise ConnectionError("down")
            feed.confirm(batch, refused)

    def _fails(self, odds):
        return self.is_flaky and self.chance.random() < odds


def random_workflow(chance):
    steps = [
        {"name": "regex", "inputs": {"regex": r"/(?P<top>[ab])/(?:(?P<version>v\d)/)?\w+\.json"}},
        {
            "name": "json_extract",
            "inputs": {"extraction_keys": ["n", "datetime"], "filter_expr": "json"},
        },
        {"name": "checksum"},
        {"name": "path_regex", "inputs": {"regex": "3", "exclude": True}},
    ]
    return {
        "collection": {"id": chance.choice("cd"), "title": chance.choice("xy")},
        "categories": [{"label": "hidden", "regex": chance.choice(["/v1/", "nothing"])}],
        "companions": chance.choice([[], [{"regex": "md$"}], [{"regex": "md$", "by": "folder"}]]),
        "aggregator": {"name": "items", "version_facet": chance.choice([None, "version"])},
        "facets": {
            "extraction_methods": [step for step in steps if chance.random() < 0.7],
            "aggregation_facets": chance.sample(["top", "version", "n"], chance.randrange(3)),
            "search_facets": chance.choice([[], ["n"]]),
        },
    }


def change_tree(project, chance):
    def name():
        folder = chance.choice(["a", "b", "a/v1", "a/v2", "b/v1"])
        return f"data/{folder}/{chance.randrange(4)}.{chance.choice(['json', 'json', 'md'])}"

    path, action = project.folder / name(), chance.random()
    if action < 0.6:
        facets = {"n": chance.randrange(3), "datetime": str(chance.randrange(1990, 2020))}
        written = project.write(name(), json.dumps(facets) if action > 0.05 else "{broken")
        os.utime(written, (when := chance.randrange(10**9), when))
    elif action < 0.75 and path.exists():
        path.rename(project.write(name(), "{}"))
    elif action < 0.95:
        path.unlink(missing_ok=True)
    else:
        shutil.rmtree(path.parent, ignore_errors=True)


def export(path):
    with Catalog(path) as catalog:
        records = {(n, r.id): r.json for n in NAMESPACES for r in catalog.records(n)}
        return records, list(catalog.failures())


@pytest.mark.parametrize("seed", range(12))
def test_any_history_ends_as_one_fresh_scan(project, monkeypatch, seed):
    chance = random.Random(seed)
    mirror, workflow = Mirror(chance), random_workflow(chance)
    project.write("data/keep.txt")
    project.write("data/a/keep.txt")

    def scan(path="data", catalog="scanner.db"):
        source = {"path": path, "base_uri": f"/{path}"}
        config = load_config(project.configure(workflow, source, catalog=catalog, workers=2))
        config.sinks = [Sink("mirror", mirror, NAMESPACES)] if catalog == "scanner.db" else []
        return run(config, publish_all=True)

    def interrupt(*_):
        raise KeyboardInterrupt

    places = [
        (ledger.Ledger, "_mark"),
        (ledger.Ledger, "remove"),
        (ledger.Ledger, "settle"),
        (publishing.Publisher, "_store"),
    ]
    for number in range(3):
        for _ in range(5):
            for _ in range(chance.randrange(12)):
                change_tree(project, chance)
            if chance.random() < 0.3:
                workflow = random_workflow(chance)
            mirror.is_flaky = True
            with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
                if chance.random() < 0.4:
                    patch.setattr(*chance.choice(places), interrupt)
                scan(chance.choice(["data", "data", "data/a"]))
        mirror.is_flaky = False
        summary, fresh = scan(), scan(catalog=f"fresh{number}.db")
        assert export(project.catalog) == export(project.folder / f"fresh{number}.db")
        assert mirror.held == export(project.catalog)[0]
        assert (summary.seen, summary.lacking) == (fresh.seen, fresh.lacking)
    with Catalog(project.catalog) as catalog:
        assert catalog.db.value("SELECT count(*) FROM tombstones") == 0
