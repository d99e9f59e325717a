"""SQLite's FTS5 and DuckDB, each given the CMIP5 assets to index and search.

Both index every facet. Processor time is printed, since DuckDB uses all cores.
"""

import sqlite3
import time
from contextlib import contextmanager

from harness import folder
from search import WANTED, catalog_of, cmip5_paths, delete_indexes

from scanner_builtins.search import Query, open_search
from scanner_core import Catalog


@contextmanager
def measured(label, repeats=1):
    start = time.process_time()
    yield range(repeats)
    print(f"  {label:44}{(time.process_time() - start) / repeats * 1000:10.1f} ms", flush=True)


def measure_queries(search, count):
    with measured("three facets", 5) as repeats:
        (found,) = {search() for _ in repeats}
    with measured("count by one facet", 5) as repeats:
        (counts,) = {count() for _ in repeats}
    return found, counts


def fts5(catalog, work):
    db = sqlite3.connect(work / "fts5.db")

    def tokens(facets):
        return " ".join([f"{name}={value}" for name, value in facets.items()])

    with measured("build"), db, Catalog(catalog) as opened:
        db.executescript("""
            PRAGMA journal_mode = OFF;
            CREATE VIRTUAL TABLE facets USING fts5(
                terms, content = '', detail = none, tokenize = "ascii tokenchars '=_-.:/'"
            );
            CREATE VIRTUAL TABLE vocabulary USING fts5vocab(facets, row);
        """)
        records = (record for batch in opened.batches("assets") for record in batch.records)
        rows = ((tokens(record.body["properties"]),) for record in records)
        db.executemany("INSERT INTO facets VALUES (?)", rows)
    match = " ".join(f'"{token}"' for token in tokens(WANTED).split())
    count = "SELECT sum(doc) FROM vocabulary WHERE term >= 'model=' AND term < 'model>'"
    return measure_queries(
        lambda: db.execute("SELECT count(*) FROM facets(?)", (match,)).fetchone()[0],
        lambda: db.execute(count).fetchone()[0],
    )


def duck(catalog, work):
    with measured("import"):
        import duckdb

    with measured("build"), Catalog(catalog) as opened:
        with open(work / "assets.jsonl", "wb") as lines:
            for batch in opened.batches("assets"):
                lines.writelines(record.json + b"\n" for record in batch.records)
        db = duckdb.connect(work / "duck.db")
        load = "CREATE TABLE assets AS SELECT unnest(properties) FROM read_json(?)"
        db.execute(load, [str(work / "assets.jsonl")])
    where = " AND ".join(f"{name} = '{value}'" for name, value in WANTED.items())
    count = "SELECT count(model) FROM assets GROUP BY model"
    return measure_queries(
        lambda: db.execute(f"SELECT count(*) FROM assets WHERE {where}").fetchone()[0],
        lambda: sum(row[0] for row in db.execute(count).fetchall()),
    )


def bitmaps(catalog, work):
    delete_indexes(catalog)
    with open_search(catalog, "assets") as search:
        with measured("build what the search needs"):
            search.find(Query(facets=WANTED))
        with measured("build all, with ids and locations"):
            search.facets()
        return measure_queries(
            lambda: len(search.find(Query(facets=WANTED))),
            lambda: sum(search.counts(search.find(), "model").values()),
        )


if __name__ == "__main__":
    cmip5, answers = catalog_of("search-cmip5", cmip5_paths()), set()
    for title, engine in {"FTS5": fts5, "DuckDB": duck, "Scanner": bitmaps}.items():
        print(title)
        answers.add(engine(cmip5, folder("search-engines")))
    assert len(answers) == 1, answers
