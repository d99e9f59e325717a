"""Filling an OpenSearch index from a catalog of 100,000 assets, beside the client's own ways.

Scanner is timed as a whole process, with its rescan of the tree. The others get their documents
ready-made in memory, and only their sending is timed.
"""

import json
import resource
import runpy
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path

from harness import PROGRAMS, SCANNER, Timing, side_by_side, timed, verdict
from opensearchpy import OpenSearch, helpers
from trees import cmip6_tree, first_run, write_config

from scanner_core import Catalog
from scanner_elasticsearch.documents import ADDED, DEFAULT_MAPPING, document

SERVER = Path(__file__).parents[1] / "plugins/elasticsearch/tests/opensearch_server.py"
INDEX = "assets"
UPDATES = 500
"""One update for each document is timed on this many, and scaled up."""


class Trial:
    def __init__(self, url, count):
        self.url, self.count = url, count
        self.config = write_config(cmip6_tree(count), "publishing")
        settings = json.loads(self.config.read_text()) | {"outputs": []}
        self.config.write_text(json.dumps(settings))
        first_run(self.config, added=count)
        output = {"connection_kwargs": {"hosts": [url]}, "index": {"name": INDEX}}
        settings["outputs"] = [{"name": "opensearch", "namespace": "assets"} | output]
        self.config.write_text(json.dumps(settings))

    @property
    def client(self):
        return OpenSearch(self.url, timeout=120)

    def documents(self, count):
        with Catalog(self.config.with_name("out") / "catalog.db") as catalog:
            records = (record for batch in catalog.batches("assets") for record in batch.records)
            chosen = islice(records, count)
            return [(r.id, document(r.body, "assets", catalog.id, delivery=0)) for r in chosen]

    def scanner(self, sent):
        summary = self.config.with_name("summary.json")
        timing = timed([SCANNER, "run", self.config, "--summary", summary])
        assert sum(json.loads(summary.read_text())["sent"].values()) == sent
        self.check(self.count)
        return timing

    def fill(self):
        self.client.indices.delete(index=INDEX, ignore_unavailable=True)
        return self.scanner(sent=self.count)

    def nothing_changed(self):
        before = self.client.indices.stats(index=INDEX)["_all"]["total"]["indexing"]["index_total"]
        timing = self.scanner(sent=0)
        after = self.client.indices.stats(index=INDEX)["_all"]["total"]["indexing"]["index_total"]
        assert before == after
        return timing

    def peer(self, send, count):
        self.client.indices.delete(index=INDEX, ignore_unavailable=True)
        self.client.indices.create(index=INDEX, body={"mappings": DEFAULT_MAPPING})
        # A child inherits its parent's peak memory, so the documents stay out of this process.
        with ProcessPoolExecutor(1) as pool:
            timing = pool.submit(self.time_sending, send, count).result()
        self.check(count)
        return timing

    def time_sending(self, send, count):
        client, documents, start = self.client, self.documents(count), time.perf_counter()
        send(client, documents)
        client.indices.refresh(index=INDEX)
        seconds = (time.perf_counter() - start) * self.count / count
        return Timing(seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)

    def check(self, count):
        id, body = self.documents(100)[-1]
        assert self.client.count(index=INDEX)["count"] == count
        stored = self.client.get(index=INDEX, id=id)["_source"]
        stored[ADDED]["delivery"] = 0
        assert stored == body


def bulk_helper(client, documents):
    helpers.bulk(client, ({"_index": INDEX, "_id": id, "_source": body} for id, body in documents))


def update_each(client, documents):
    for id, body in documents:
        client.update(index=INDEX, id=id, body={"doc": body, "doc_as_upsert": True})


def compare(url, count):
    trial, updates = Trial(url, count), min(count, UPDATES)
    runs = {
        "scanner run": trial.fill,
        "scanner run, nothing changed": trial.nothing_changed,
        "opensearchpy.helpers.bulk": lambda: trial.peer(bulk_helper, count),
        f"one update each (from {updates:,})": lambda: trial.peer(update_each, updates),
    }
    ours, _, bulk, each = side_by_side(f"Filling an index, {count:,} assets", runs).values()
    return bulk.seconds / ours.seconds, each.seconds / ours.seconds


if __name__ == "__main__":
    with runpy.run_path(SERVER)["OpenSearch"](PROGRAMS, ["-Xms1g", "-Xmx1g"]) as server:
        Trial(server.url, 100_000).peer(bulk_helper, 100_000)  # Warms the server up.
        bulk, each = compare(server.url, 100_000)
        compare(server.url, 1000)
    verdict("times the bulk helper", bulk, least=1)
    verdict("times one update for each document", each, least=20)
