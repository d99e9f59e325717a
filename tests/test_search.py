"""`scanner search` and `scanner_builtins.search`."""

import json
import os
import random
import shutil
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import islice, pairwise

import pytest

from scanner_builtins import cql
from scanner_builtins.cql import Predicate
from scanner_builtins.search import Query, QueryError, open_search
from scanner_core import split_box

KEYS = ["site", "level", "tags", "good", "code", "note", "version", "location", "symbols"]
KEYS += ["language", "licenses", "datetime", "start_datetime", "end_datetime", "bbox"]


def scan(project, files, source=None, **workflow):
    """Catalogue JSON files whose keys become facets."""
    for name, facets in files.items():
        project.write(f"data/{name}", json.dumps(facets))
    step = {"name": "json_extract", "inputs": {"extraction_keys": KEYS}}
    facets = {"extraction_methods": [step], "aggregation_facets": workflow.pop("by", [])}
    project.configure({"facets": facets, **workflow}, source, workers=1)
    project.run("--allow-deletions")


def names(project, **query):
    with open_search(project.catalog, "assets") as search:
        return [each.body["filename"] for each in search.records(search.find(Query(**query)))]


def printed(project, *arguments):
    paths = project.scanner("search", *arguments, "--paths").stdout.splitlines()
    return [os.path.basename(path) for path in paths]


@pytest.fixture
def stations(project):
    year = {"start_datetime": "2005", "end_datetime": "2005"}
    files = {
        "a": {"site": "Exeter", "level": 1, "bbox": [-4, 50, -3, 51], **year},
        "b": {"site": "Exeter", "level": 10, "datetime": "2007-06-01", "note": "Überflug"},
        "c": {"site": "Fiji", "level": "02", "bbox": [170, -20, -170, -10], **year},
        "d": {"site": "Oslo", "tags": ["x", "y"], "good": True},
    }
    scan(project, files, by=["site"])
    return project


def test_the_command_finds_files_by_each_kind_of_condition(stations):
    for arguments, expected in [
        (["site=Exeter"], "ab"),
        (["site=Exeter", "site=Oslo"], "abd"),
        (["site=Exeter", "level=10"], "b"),
        (["tags=y", "good=true"], "d"),
        (["--time", "2005-12-31/2007-05"], "ac"),
        (["--time", "2006/.."], "b"),
        (["--time", "2006.."], "b"),
        (["--time", "2005-12-31..2007-05"], "ac"),
        (["--time", "2006-2009"], "b"),
        (["--bbox", "-175,-15,-172,-12"], "c"),
        (["--bbox", "175, -90, -3.5, 90"], "ac"),
        (["--text", "überFLUG exe"], "b"),
        (["--where", "level >= 2"], "bc"),
        (["--namespace", "items", "item_id=main.Fiji"], "c"),
        (["--sort", "-site", "--limit", "2"], "dc"),
        (["--namespace", "items", "level=10"], "ab"),
    ]:
        assert printed(stations, *arguments) == list(expected), arguments


def test_it_prints_a_table_records_or_counts(stations):
    table = stations.scanner("search", "scanner.yml", "site=Exeter")
    assert table.stdout.splitlines()[1].split() == ["main.Exeter", "2", "2005-01-01", "2007-06-01"]
    assert table.stderr == "1 item.\n"
    exported = stations.scanner("export").stdout
    assert stations.scanner("search", "--json").stdout == exported
    counts = stations.scanner("search", "--namespace", "assets", "--count-by", "site", "--json")
    assert json.loads(counts.stdout) == [
        {"value": "Exeter", "count": 2},
        {"value": "Fiji", "count": 1},
        {"value": "Oslo", "count": 1},
    ]
    assert "tags" in stations.scanner("search", "site=Oslo", "--facets").stdout
    assert "tags" not in stations.scanner("search", "site=Fiji", "--facets").stdout
    found = stations.scanner("search", "--namespace", "collections", "site=Fiji", "--time", "2007")
    assert found.stdout.splitlines()[1].split()[:2] == ["main", "3"]


def test_a_mistake_is_named(stations):
    for arguments, message in [
        (["stie=Exeter"], "no item has the facet 'stie'. Did you mean 'size' or 'site'"),
        (["--where", "levle > 1"], "Did you mean 'level'?"),
        (["--count-by", "sit"], "Did you mean 'site'"),
        (["Exeter"], "--text"),
        (["level>=2"], "--where"),
        (["--time", "2006/2005"], "backwards"),
        (["--time", "03/04/2020"], "START/END"),
        (["--bbox", "1,2,3"], "four numbers"),
        (["--text", "a " * 17], "limit of 16 words"),
    ]:
        assert message in stations.scanner("search", *arguments, status=2).stderr
    assert "Did you mean site=Exeter?" in stations.scanner("search", "site=exeter").stderr


def test_code_is_found_by_symbol_language_and_licence(project):
    main = {"name": "main", "kind": "function", "line": 7}
    files = {
        "a.py": {"symbols": [main], "language": "Python", "licenses": ["Apache-2.0", "MIT"]},
        "b.c": {"symbols": [main, main | {"name": "run"}], "language": "C", "licenses": ["MIT"]},
    }
    scan(project, files)
    assert printed(project, "symbol=run") == ["b.c"]
    assert printed(project, "licence=MIT", "language=Python") == ["a.py"]
    assert "function main (line 7)" in project.scanner("search", "symbol=main").stdout


def test_a_facet_that_stays_on_the_assets_finds_their_item(project):
    scan(project, {f"f{n}": {"site": "Oslo", "code": f"c{n}"} for n in range(101)}, by=["site"])
    (line,) = project.scanner("search", "code=c7", "--json").stdout.splitlines()
    assert json.loads(line)["body"]["asset_count"] == 101
    assert printed(project, "code=c7") == ["f7"]


def test_values_stay_text(project):
    values = ["../x", "<script>", "=1+1", 'a"b', "x' OR '1'='1", "100%", "a_b", "007", "7", ""]
    scan(project, {f"{at}": {"code": value} for at, value in enumerate(values)})
    for at, value in enumerate(values):
        assert names(project, facets={"code": value}) == [str(at)]
    assert names(project, text="0%") == ["5"]


def test_a_hash_is_found_only_as_a_whole(project):
    scan(project, {"a": {"code": "decade" * 6}, "b": {"note": "A Decade of data"}})
    assert names(project, text="decade") == ["b"]
    assert names(project, text="DECADE" * 6) == ["a"]


def test_a_facet_may_have_the_name_of_a_records_own_field(project):
    scan(project, {"a": {"location": "Oslo"}, "b": {"location": "Exeter"}})
    assert names(project, facets={"properties.location": "Exeter"}) == ["b"]
    assert names(project, facets={"location": "Exeter"}) == []
    assert names(project) == ["a", "b"]


def test_files_are_found_by_a_facet_that_only_their_items_have(project):
    files = {"old": {"version": "v1"}, "new": {"version": "v2"}}
    scan(project, files, by=["version"], aggregator={"name": "items", "version_facet": "version"})
    assert printed(project, "latest=true") == ["new"]


def test_paths_can_be_opened_and_hidden_files_are_left_out(project):
    odd = ["a b", "caf\udce9", "two\nlines"]
    hidden = [{"label": "hidden", "regex": "secret$"}]
    scan(project, {name: {} for name in [*odd, "secret"]}, {"base_uri": "/badc"}, categories=hidden)
    with project.start("search", "--null", stdout=subprocess.PIPE) as process:
        paths = process.stdout.read().split(b"\0")[:-1]
    assert paths == [os.fsencode(project.folder / "data" / name) for name in odd]
    assert "--null" in project.scanner("search", "--paths", status=1).stderr


def test_a_scan_builds_no_index_and_a_search_follows_deletions(stations):
    assert not list(stations.folder.glob("scanner.db.d/search*"))
    assert names(stations) == list("abcd")
    (stations.folder / "data/d").unlink()
    scan(stations, {"a": {"site": "Fiji"}}, by=["site"])
    assert names(stations, facets={"site": "Fiji"}) == ["a", "c"]
    with pytest.raises(QueryError, match="no asset has the facet 'tags'"):
        names(stations, facets={"tags": "x"})
    stations.scanner("forget", stations.folder)
    assert names(stations) == []


def test_a_search_follows_a_catalog_that_was_restored_or_replaced(stations):
    shutil.copy(stations.catalog, backup := stations.folder / "backup")
    scan(stations, {"e": {"site": "Lost"}}, by=["site"])
    assert names(stations, facets={"site": "Lost"}) == ["e"]
    shutil.copy(backup, stations.catalog)
    scan(stations, {"e": {"site": "Found"}}, by=["site"])
    assert names(stations, facets={"site": "Lost"}) == []
    stations.catalog.unlink()
    scan(stations, {"a": {"site": "Found"}}, by=["site"])
    assert names(stations, facets={"site": "Found"}) == ["a", "e"]


def test_an_open_search_keeps_its_view_while_others_move_on(stations):
    with open_search(stations.catalog, "assets") as search:
        for name in "abc":
            (stations.folder / "data" / name).unlink()
        stations.run()
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(names, [stations] * 8)) == [["d"]] * 8
        assert len(list(search.records(search.find(Query(facets={"site": "Exeter"}))))) == 2


def test_the_index_goes_to_the_cache_if_it_cannot_be_beside_the_catalog(stations, monkeypatch):
    shutil.rmtree(side := stations.folder / "scanner.db.d")
    side.touch()  # Unlike a folder's mode, a file in its place also stops root.
    stations.catalog.chmod(0o600)
    monkeypatch.setenv("XDG_CACHE_HOME", str(stations.folder / "cache"))
    assert names(stations, facets={"site": "Fiji"}) == ["c"]
    indexes = stations.folder.glob("cache/scanner/*/*.db")
    assert {index.stat().st_mode & 0o777 for index in indexes} == {0o600}


def test_a_damaged_index_is_made_again(stations):
    assert names(stations) == list("abcd")
    (index,) = stations.folder.glob("scanner.db.d/search*.db")
    index.write_bytes(b"not a database" * 100)
    assert names(stations) == list("abcd")


def random_facets(chance):
    start, west, south = chance.randint(1000, 2900), *(chance.randint(-n, n) for n in (179, 80))
    east = (west + chance.randint(0, 200) + 180) % 360 - 180
    facets = {
        "site": chance.choice("ABCDE"),
        "level": chance.choice([chance.randint(0, 999), chance.random(), "12", "fx"]),
        "tags": chance.sample("wxyz", chance.randint(1, 3)),
        "good": chance.random() < 0.5,
        "bbox": [west, south, east, south + chance.randint(0, 10)],
    }
    kept = {name: value for name, value in facets.items() if chance.random() < 0.85}
    times = {"start_datetime": str(start), "end_datetime": str(start + chance.randint(0, 99))}
    return kept | (times if chance.random() < 0.85 else {})


CONDITIONS = [
    "site = 'A' OR NOT level < 500",
    "site <> 'B' AND good = true",
    "level = '12' OR level BETWEEN 0.5 AND 20",
    "NOT (tags = 'x' OR level IS NULL)",
    "tags IN ('w', 'z') AND CASEI(site) LIKE 'a%'",
    "level % 2 = 1",
    "site < tags",
    "A_CONTAINS(tags, ('x', 'y'))",
    "start_datetime >= DATE('2000-01-01')",
    "NOT T_INTERSECTS(datetime, INTERVAL('1500-01-01', '2100-01-01'))",
    "T_DURING(datetime, INTERVAL('1500-01-01', '2100-01-01'))",
    "S_DISJOINT(geometry, BBOX(150, -40, -120, 40))",
]


def check_against_the_records(project, chance):
    bodies = sorted(project.assets().values(), key=lambda body: body["location"])
    rows = [body["properties"] | {"bbox": body.get("bbox")} | body for body in bodies]

    def where(test):
        return [row["filename"] for row in rows if test(row)]

    def overlaps(row, start, end):
        return row.get("start_datetime", "~") < end and row["end_datetime"] >= start

    for text in CONDITIONS:
        assert names(project, where=text) == where(Predicate(cql.parse(text))) != [], text
    assert names(project, text="ata/17") == where(lambda row: row["filename"].startswith("17"))
    for _ in range(10):
        box = [chance.randint(-179, 179), -30, chance.randint(-179, 179), chance.randint(-30, 60)]
        assert names(project, bbox=box) == where(
            lambda row, box=box: any(
                a[0] <= b[2] and b[0] <= a[2] and a[1] <= b[3] and b[1] <= a[3]
                for a in split_box(box)
                for b in (split_box(row["bbox"]) if row["bbox"] else ())
            )
        )
    with open_search(project.catalog, "assets") as search:
        everything, edges = search.find(), [str(year) for year in range(1000, 3001, 250)]
        assert search.counts(everything, "tags") == Counter(
            tag for row in rows for tag in row.get("tags", ())
        )
        assert search.histogram(everything, edges) == [
            len(where(lambda row, period=period: overlaps(row, *period)))
            for period in pairwise(edges)
        ]
        for sort in ([], ["-tags"], ["site", "-level"], ["level"]):
            paged, after = [], ()
            while page := list(islice(search.records(everything, sort, after), 37)):
                paged += [record.body["filename"] for record in page]
                after = search.place(page[-1], sort)
            assert paged == [row["filename"] for row in in_order(rows, sort)], sort


def in_order(rows, sort):
    for name in reversed(sort):
        facet, down = name.lstrip("-"), name[0] == "-"

        def key(row, facet=facet, down=down):
            values = row[facet] if isinstance(row[facet], list) else [row[facet]]
            return (max if down else min)((isinstance(each, str), each) for each in values)

        held = sorted((row for row in rows if facet in row), key=key, reverse=down)
        rows = held + [row for row in rows if facet not in row]
    return rows


def test_searches_agree_with_the_records_as_they_change(project):
    chance = random.Random(1)
    for _ in range(3):
        for path in sorted(project.folder.glob("data/*"))[::5]:
            path.unlink()
        scan(project, {str(chance.randrange(2000)): random_facets(chance) for _ in range(600)})
        check_against_the_records(project, chance)


@pytest.mark.parametrize("command", ["search", "status", "export", "failures"])
def test_a_catalog_that_is_not_the_configs_is_refused(stations, command):
    done = stations.scanner(command, "scanner.yml", "--catalog", "other.db", status=2)
    assert "not other.db" in done.stderr
    stations.scanner(command, "scanner.yml", "--catalog", "scanner.db")


def test_a_catalog_given_bare_and_a_table_cut_short_get_advice(stations):
    assert "put --catalog before it" in stations.scanner("search", "scanner.db", status=2).stderr
    assert "1 shown. For more, raise --limit" in stations.scanner("search", "--limit", "1").stderr
