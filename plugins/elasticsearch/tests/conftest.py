"""An index on a real server, behind a relay.

The Elasticsearch client takes no other product, so for it the relay translates the media types and
adds the product header. SCANNER_TEST_ELASTICSEARCH names a real one to use untranslated: an http
URL that needs no password.
"""

import json
import os
import re
import urllib.error
import urllib.request
import uuid
from contextlib import suppress
from types import SimpleNamespace

import pytest

REAL_ELASTICSEARCH = os.environ.get("SCANNER_TEST_ELASTICSEARCH")


def as_elasticsearch(forward, translate):
    def translated(request):
        headers = dict(request.headers)
        for name in {"accept", "content-type"} & set(headers) if translate else ():
            # Elasticsearch 8 takes no other version, and 9 takes this one too.
            kind = re.fullmatch(
                r"application/vnd.elasticsearch\+(.+); compatible-with=8", headers[name]
            )
            headers[name] = f"application/{kind[1]}"
        reply = forward(SimpleNamespace(**vars(request) | {"headers": headers}))
        return reply and (reply[0], reply[1] | {"x-elastic-product": "Elasticsearch"}, reply[2])

    return translated


class Index:
    def __init__(self, product, server, make_relay):
        self.product, self.server, self._make_relay = product, server, make_relay
        self.upstream = server.url if server else REAL_ELASTICSEARCH
        self.name = f"scanner-test-{uuid.uuid4().hex}"
        self.relay = self.new_relay()

    def new_relay(self, tls=None):
        relay = self._make_relay(self.upstream, tls)
        if self.product == "elasticsearch":
            relay.handle = relay.forward = as_elasticsearch(relay.forward, bool(self.server))
        return relay

    def plugin(self, **options):
        connection = {"hosts": [self.relay.url]} | options.pop("connection_kwargs", {})
        index = {"name": self.name} | options.pop("index", {})
        return {"name": self.product, "connection_kwargs": connection, "index": index} | options

    def call(self, method, path="", body=None):
        data = None if body is None else json.dumps(body).encode()
        url, headers = f"{self.upstream}/{self.name}{path}", {"content-type": "application/json"}
        with urllib.request.urlopen(urllib.request.Request(url, data, headers, method=method)) as f:
            return json.load(f)

    def bodies(self, query=None):
        search = {"size": 10_000, "query": query or {"match_all": {}}}
        hits = self.call("POST", "/_search", search)["hits"]["hits"]
        return {h["_id"]: {k: v for k, v in h["_source"].items() if k != "_scanner"} for h in hits}

    def names(self, *filters):
        """Return the file names of the assets that pass some queries."""
        found = self.bodies({"bool": {"filter": [{"term": {"type": "asset"}}, *filters]}})
        return sorted(body["filename"] for body in found.values())

    def assert_equals_export(self, archive, namespaces=("assets", "items", "collections")):
        exports = (archive.project.records(namespace) for namespace in namespaces)
        expected = {id: body for records in exports for id, body in records.items()}
        assert expected
        assert self.bodies() == expected

    def on_bulk(self, handle):
        """Have `handle` answer the bulk requests."""
        forward = self.relay.forward
        self.relay.handle = lambda request: (handle if "_bulk" in request.path else forward)(
            request
        )

    def bulk_requests(self):
        return [request for request in self.relay.requests if "_bulk" in request.path]

    def drop(self):
        with suppress(urllib.error.HTTPError):
            self.call("DELETE")


@pytest.fixture
def make_index(request, make_relay):
    def make(product):
        is_real = product == "elasticsearch" and REAL_ELASTICSEARCH
        index = Index(
            product, None if is_real else request.getfixturevalue("opensearch"), make_relay
        )
        request.addfinalizer(index.drop)
        return index

    return make


@pytest.fixture(params=["opensearch", "elasticsearch"])
def each_index(request, make_index):
    """For what passes through code that differs between the clients."""
    return make_index(request.param)


@pytest.fixture
def index(make_index):
    """For the logic that they share."""
    return make_index("elasticsearch" if REAL_ELASTICSEARCH else "opensearch")
