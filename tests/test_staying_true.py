"""After any history the catalog equals one fresh scan, and no output ever leaks."""

import json
import os
import random
import shutil
import sqlite3
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import attrs
import pytest

from scanner_core import Catalog, Output, load_config, move, rerun, run
from scanner_core.engine.catalog.asset_store import AssetStore
from scanner_core.engine.catalog.publishing import Publisher
from scanner_core.engine.config.run_config import ConfiguredOutput
from scanner_core.engine.runner import session
from scanner_core.engine.workflow import versions

SEEDS = range(int(os.environ.get("SCANNER_TEST_SEEDS", 8)))
NAMESPACES = ("collections", "items", "assets")
INTERRUPTIBLE = [
    (AssetStore, "_finish"),
    (AssetStore, "remove"),
    (AssetStore, "trust_digests"),
    (Publisher, "_store_items"),
]


@attrs.define
class Mirror(Output):
    """Follows the change log, and breaks down or refuses records at random."""

    name: str
    chance: random.Random
    is_flaky: bool = True
    held: dict = attrs.Factory(dict)
    received: list = attrs.Factory(list)
    is_out_of_step: bool = False
    """Real outputs notice this by a token at the destination, which their own tests cover."""

    def destination(self):
        return self.name

    def write(self, feed):
        if self.is_out_of_step:
            self.held.clear()
            feed.restart()
            self.is_out_of_step = False
        for batch in feed.changes():
            refused = {r.id: "no" for r in batch.records if self._fails(0.1)}
            for record in batch.records:
                if record.id not in refused and batch.deleted:
                    self.held.pop((batch.namespace, record.id), None)
                elif record.id not in refused:
                    self.held[batch.namespace, record.id] = record.json
                    self.received.append(record.body)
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
        {"name": "path_regex", "inputs": {"regex": r"/3\.", "exclude": True}},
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


def change_tree(project, chance, root, facets=()):
    def name():
        folder = chance.choice(["a", "b", "a/v1", "a/v2", "b/v1"])
        return f"{root}/{folder}/{chance.randrange(4)}.{chance.choice(['json', 'json', 'md'])}"

    path, action = project.folder / name(), chance.random()
    if action < 0.6:
        content = {"n": chance.randrange(3), "datetime": str(chance.randrange(1990, 2020))}
        text = json.dumps(content | dict(facets))
        written = project.write(name(), text if action > 0.05 else "{broken")
        os.utime(written, (when := chance.randrange(10**9), when))
    elif action < 0.75 and path.exists():
        path.rename(project.write(name(), "{}"))
    elif action < 0.95:
        path.unlink(missing_ok=True)
    else:
        shutil.rmtree(path.parent, ignore_errors=True)


def check_totals(catalog):
    """The totals that the catalog maintains equal those of its rows."""
    assert catalog.count("assets") == len(list(catalog.records("assets")))
    assert catalog.count_audit() == Counter((f.check, f.accepted) for f in catalog.audit())
    assert catalog.count_failures("", among=()) == len(list(catalog.failures()))
    for id, (count, size) in catalog.volumes().items():
        items = [record.body for record in catalog.items_of(id)]
        assert count == sum(item["asset_count"] for item in items)
        assert (size or 0) == sum(item.get("size", 0) for item in items)
    changes = list(catalog.changes())
    for most in (1, 3, 10):
        expected = Counter(each.change for each in changes), changes[-most:]
        assert catalog.latest_changes("2000", most) == expected


def export(path):
    with Catalog(path) as catalog:
        check_totals(catalog)
        records = {(n, r.id): r.json for n in NAMESPACES for r in catalog.records(n)}
        return records, list(catalog.failures()), [*catalog.findings(), *catalog.audit()]


def copy_catalog(source, target):
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


def interrupt(*_):
    raise KeyboardInterrupt


def configure(project, name, inputs, workflow, mirror=None, catalog="scanner.db"):
    inputs = [{"name": "file_system", "workflow": "main"} | each for each in inputs]
    written = {"catalog": catalog, "workers": 2, "workflows": {"main": workflow}, "inputs": inputs}
    config = load_config(project.write(name, written))
    config.outputs = [ConfiguredOutput("mirror", mirror, NAMESPACES)] if mirror else []
    return config


@pytest.mark.parametrize("seed", SEEDS)
def test_any_history_ends_as_one_fresh_scan(project, monkeypatch, seed):
    # A long run commits and publishes along the way, and a short one does so once.
    monkeypatch.setattr(session, "_SECONDS_TO_COMMIT", 0 if seed % 4 > 1 else 60)
    chance = random.Random(seed)
    mirror, workflow = Mirror("mirror", chance), random_workflow(chance)
    root, has_id, backup = "data0", seed % 2, project.folder / "backup.db"
    project.write(f"{root}/keep.txt", "kept")
    project.write(f"{root}/a/keep.txt", "kept too")

    def whole(catalog="scanner.db"):
        source = {"path": root} | ({"id": "archive"} if has_id else {})
        outputs = mirror if catalog == "scanner.db" else None
        return configure(project, f"{catalog}.yml", [source], workflow, outputs, catalog)

    def part():
        return configure(project, "part.yml", [{"path": f"{root}/a"}], workflow)

    def listing():
        files = sorted(str(each) for each in project.folder.glob(f"{root}/**/*.*"))
        project.write("listing.txt", "\n".join(files[:: chance.randint(1, 3)]))
        source = {"name": "text_file", "path": "listing.txt"}
        return configure(project, "listing.yml", [source], workflow)

    def run_all():
        # A rule that is edited just after a move may reveal what was hidden, which must be allowed.
        allowed = {"allow_deletions": True, "allow_unhiding": True}
        run(whole(), **allowed)
        for other in (part(), listing()):
            run(other, **allowed)
        return run(whole(), **allowed)

    def move_tree():
        nonlocal root
        run_all()
        old, root = root, f"data{int(root[4:]) + 1}"
        (project.folder / old).rename(project.folder / root)
        backup.unlink(missing_ok=True)
        if has_id:
            assert run(whole()).moved
        move(str(project.folder / old), str(project.folder / root), project.catalog)

    def upgrade():
        own, number = versions.results_version, chance.random()
        changed = lambda *key: own(*key) + f"{number}" * (key[1] == "checksum")  # noqa: E731
        monkeypatch.setattr("scanner_core.engine.workflow.configured.results_version", changed)

    def overlap():
        configs = whole(), whole(), part()
        with ThreadPoolExecutor(3) as pool:
            mode = chance.choice(["raw", "index"])
            runs = [pool.submit(rerun, configs[0], "main", mode)]
            runs += [pool.submit(run, each) for each in configs[1:]]
            for each in runs:
                each.result()

    def restore():
        if backup.exists():
            copy_catalog(backup, project.catalog)
            mirror.is_out_of_step = True

    run(whole())
    for number in range(3):
        for _ in range(5):
            for _ in range(chance.randrange(12)):
                change_tree(project, chance, root)
            if chance.random() < 0.3:
                workflow = random_workflow(chance)
            mirror.is_flaky = True
            if chance.random() < 0.5:
                events = [move_tree, upgrade, restore, restore, overlap]
                chance.choice([*events, lambda: copy_catalog(project.catalog, backup)])()
            with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
                if chance.random() < 0.4:
                    patch.setattr(*chance.choice(INTERRUPTIBLE), interrupt)
                run(chance.choice([whole, whole, part, listing])())
        mirror.is_flaky = False
        summary, fresh = run_all(), run(whole(f"fresh{number}.db"))
        assert export(project.catalog) == export(project.folder / f"fresh{number}.db")
        assert mirror.held == export(project.catalog)[0]
        assert (summary.seen, summary.lacking) == (fresh.seen, fresh.lacking)
    with Catalog(project.catalog) as catalog:
        assert catalog.db.value("SELECT count(*) FROM pending") == 0


@pytest.mark.parametrize("seed", SEEDS)
def test_no_output_ever_holds_what_is_hidden_or_outside_its_scope(project, monkeypatch, seed):
    """Each tree's files carry its name as a facet, which would show in any item that had one."""
    chance = random.Random(seed)
    roots = ("public", "other", "private")
    mirrors = {root: Mirror(root, chance) for root in roots[:2]}
    workflow = random_workflow(chance)

    def described():
        keys = {"extraction_keys": ["tree"], "filter_expr": "json"}
        steps = [
            *workflow["facets"]["extraction_methods"],
            {"name": "json_extract", "inputs": keys},
        ]
        facets = workflow["facets"] | {"extraction_methods": steps, "search_facets": ["tree"]}
        return workflow | {"facets": facets}

    def config(root, catalog="scanner.db"):
        mirror = mirrors[root] if catalog == "scanner.db" else None
        return configure(
            project, f"{root}.{catalog}.yml", [{"path": root}], described(), mirror, catalog
        )

    def trial():
        path = str(project.folder / chance.choice(["private", "public", "public/a", "."]))
        shown = described() | {"categories": [{"label": "hidden", "regex": r"\.(db|yml)"}]}
        source = {"name": "file_system", "path": path, "workflow": "main"}
        return {"catalog": project.catalog, "workflows": {"main": shown}, "inputs": [source]}

    for root in roots:
        project.write(f"{root}/keep.txt")
    for number in range(3):
        for _ in range(6):
            for root in roots:
                for _ in range(chance.randrange(8)):
                    change_tree(project, chance, root, {"tree": root})
            if chance.random() < 0.3:
                workflow = random_workflow(chance)
            with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
                if chance.random() < 0.3:
                    patch.setattr(*chance.choice(INTERRUPTIBLE), interrupt)
                run(trial() if chance.random() < 0.4 else config(chance.choice(roots[:2])))
            for root, mirror in mirrors.items():
                mirror.is_flaky, text = True, json.dumps(mirror.received)
                assert not [each for each in roots if each != root and each in text]
                assert workflow["categories"][0]["regex"] not in text
                mirror.received.clear()
        for root, mirror in mirrors.items():
            mirror.is_flaky = False
            run(config(root))
        for root, mirror in mirrors.items():
            run(config(root))
            run(config(root, f"{root}{number}.db"))
            assert mirror.held == export(project.folder / f"{root}{number}.db")[0]
            mirror.received.clear()
