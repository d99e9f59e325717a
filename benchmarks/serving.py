"""Times every request of the web page's views, on 100,000 and on 1,000,000 named assets.

Other benchmarks use `served`. With `--cpu`, the figures are the server's processor time.
"""

import http.client
import json
import re
import statistics
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from functools import partial
from itertools import takewhile

from harness import REPEATS, SCANNER, prepared, timed, verdict
from trees import FACETS, VARIABLES, cmip6_names

USES_CPU_TIME = "--cpu" in sys.argv
REQUESTS = {
    "Workflows": "/api/workflows",
    "Workflows, more failures": "/api/failures?workflow=cmip&skip=50",
    "Collections": "/api/collections",
    "Audit": "/api/audit",
    "Audit, more": "/api/audit?skip=50",
    "Audit, a check of items": "/api/audit?check=gap",
    "Audit, a check of assets": "/api/audit?check=vocabulary",
    "Changes": "/api/changes",
    "Search, has it changed": "/api/edition",
    "Search, items": "/api/search",
    "Search, items, more": "/api/search?after={items}",
    "Search, items, a facet and a time": "/api/search?f.variable_id=tas&time=1852/1855",
    "Search, items, a word": "/api/search?text=huss",
    "Search, items, sorted": "/api/search?sort=-start_datetime",
    "Search, assets": "/api/search?namespace=assets",
    "Search, assets, more": "/api/search?namespace=assets&after={assets}",
    "Search, assets, a facet": "/api/search?namespace=assets&f.experiment_id=ssp245",
    "Search, assets, a time": "/api/search?namespace=assets&time=1852/1855",
    "Search, assets, sorted": "/api/search?namespace=assets&sort=-end_datetime",
    "Search, assets, a word": "/api/search?namespace=assets&text=huss",
    "Search, snippets": "/api/snippets?f.variable_id=tas",
    "An item": "/api/item?id={item}",
    "An item, more assets": "/api/assets?id={item}&skip=5&edition={edition}",
    "An item, its paths": "/api/paths?f.id={item}",
}


@contextmanager
def served(*arguments):
    """Return a function that makes a request, and returns its seconds and the reply."""
    command = [SCANNER, "serve", *arguments, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = "".join(takewhile(lambda line: "Ctrl+C" not in line, server.stderr))
            port, token = re.search(r":(\d+)/", said)[1], said.partition("#token=")[2].strip()
            # On Linux, this clock counts the processor time of all of the server's threads.
            clock = partial(time.clock_gettime, ~server.pid << 3 | 2)
            yield partial(_request, int(port), token, clock if USES_CPU_TIME else time.perf_counter)
        finally:
            server.terminate()


def _request(port, token, clock, url, body=None):
    headers = {"Authorization": f"Bearer {token}".strip(), "Content-Type": "application/json"}
    start = clock()
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST" if body else "GET", url, body and json.dumps(body), headers)
        response = connection.getresponse()
        content, seconds = response.read(), clock() - start
    assert response.status == (202 if body else 200), content
    is_json = "json" in response.headers["Content-Type"]
    return seconds, json.loads(content) if is_json else content


def run(work, label, names):
    """Run a config of one listing on the folder's catalog."""
    with open(work / f"{label}.txt", "w") as listing:
        listing.writelines(f"/{label}/{name}\n" for name in names)
    facets = FACETS | {"vocabulary": {"variable_id": VARIABLES[:-1]}}
    source = {"name": "text_file", "path": f"{label}.txt", "workflow": "cmip"}
    config = {"workflows": {"cmip": {"facets": facets}}, "inputs": [source]}
    (work / f"{label}.yml").write_text(json.dumps(config | {"catalog": "scanner.db"}))
    timed([SCANNER, "run", f"{label}.yml"], cwd=work, allowed=(0, 1))


def make_catalog(work, count):
    """1% of the assets fail and 10% have a finding. A second run removes 2%, which leaves gaps."""
    for removed in (None, 4):
        names = (
            name if number % 100 != 9 else name.replace("12.nc", "13.nc")
            for number, name in enumerate(cmip6_names(count * 50 // 49))
            if number % 50 != removed
        )
        run(work, "archive", names)


def change(work):
    """Replace ten assets with ten others."""
    run(work, "recent", (f"{time.time_ns()}/{name}" for name in cmip6_names(10)))


def checked_addresses(get, count):
    """Check the counts that the server shows, and return what `REQUESTS` need to know."""
    pages = {name: get(f"/api/search?namespace={name}")[1] for name in ("items", "assets")}
    found = {each["name"]: each["open"] for each in get("/api/audit")[1]["checks"]}
    assert abs(pages["assets"]["total"] - count) < 30
    assert get("/api/workflows")[1]["failures"] >= count // 100
    assert found["gap"] >= count // 50
    assert found["vocabulary"] >= count // 11
    assert get("/api/changes")[1]["counts"]["added"] >= count, "delete this week-old catalog"
    for name in pages:
        get(f"/api/search?namespace={name}&text=pr")
    item = pages["items"]["records"][-1]["id"]
    return {name: page["next"] for name, page in pages.items()} | {"item": item}


def time_views(counts=(100_000, 1_000_000)):
    works = [prepared(f"serving-{n}", partial(make_catalog, count=n)) for n in counts]
    first, later = ({name: [] for name in REQUESTS} for _ in range(2))
    with served(works[0] / "archive.yml") as small, served(works[1] / "archive.yml") as large:
        servers = {
            get: checked_addresses(get, n) for get, n in zip((small, large), counts, strict=True)
        }
        for _ in range(REPEATS):
            for work, (get, known) in zip(works, servers.items(), strict=True):
                change(work)
                known |= get("/api/edition")[1]
            for times in (first, *[later] * 5):
                for name, url in REQUESTS.items():
                    times[name].append([get(url.format(**servers[get]))[0] for get in servers])
    for title, times in ("The first reply after a change", first), ("Later replies", later):
        print(f"\n{title}, on {counts[0]:,} and {counts[1]:,} assets")
        for name, pairs in times.items():
            few, many = (statistics.median(each) * 1000 for each in zip(*pairs, strict=True))
            verdict(f"{name:36}{few:7.1f} ms {many:7.1f} ms, growth", many / few, most=3)


if __name__ == "__main__":
    time_views()
