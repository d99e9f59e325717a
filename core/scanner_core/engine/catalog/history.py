"""What each publishing added, changed and removed.

A publishing's additions are the assets born in its range of the change log, so a first run stores
no names. Everything else is stored as compressed lists of events.
"""

import heapq
import time
from bisect import bisect_left
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from typing import Any, Literal

import msgspec

from scanner_core.api.times import from_epoch
from scanner_core.api.uris import is_within
from scanner_core.engine.catalog.compression import NO_DICTIONARY, compress
from scanner_core.engine.catalog.database import Database
from scanner_core.engine.catalog.rows import LIVE, PUBLISHED, WITH_FOLDER

_EVENTS_IN_LIST = 5000
_Event = tuple[str, str, Any]
"""A location, what happened there, and the asset's `born`. An asset may also become `hidden`.
A folder that was `moved` has its new location in the third place."""
_Entry = tuple[int, int, str, str]
"""The number and time of a row of `history`, a change, and its location."""
_CHANGES = ("added", "changed", "removed")
_INSERT = (
    "INSERT INTO history (time, after, upto, events, added, changed, removed) "
    "VALUES (?, ?, ?, ?, ?, ?, ?)"
)
_decode = msgspec.json.Decoder(list[_Event]).decode

_EVENTS = f"""
SELECT uri, CASE WHEN new IS NULL THEN 'removed' WHEN NOT new THEN 'hidden'
    WHEN NOT old THEN 'added' ELSE 'changed' END, born
FROM (
    SELECT f.uri || a.name uri, a.born, a.item old,
        (SELECT b.item FROM assets b INDEXED BY assets_by_place WHERE b.folder = a.folder
        AND b.name = a.name AND b.born = a.born AND b.seq NOT IN retired) new
    FROM {WITH_FOLDER}
    WHERE a.seq IN (SELECT seq FROM retired UNION SELECT seq FROM touched) AND +a.seq <= ?1
) WHERE old OR new"""
_HIDDEN_ARRIVALS = f"""
UNION ALL SELECT f.uri || a.name, 'hidden', a.born FROM {WITH_FOLDER}
WHERE a.seq > ?1 AND a.born > ?1 AND +a.item = 0"""
"""After a move, these may have been visible at their old place."""


class AssetChange(msgspec.Struct, gc=False):
    """One line of `scanner changes`."""

    time: str
    change: Literal["added", "changed", "removed"]
    location: str


def record_changes(db: Database) -> None:
    """Call it in the publishing transaction, before the retired versions are deleted."""
    published, head = db.execute("SELECT published, head FROM meta").fetchone()
    now = int(time.time())
    new = f"SELECT count(*) FROM assets a WHERE seq > ?1 AND born > ?1 AND item != 0 AND {LIVE}"
    if count := db.value(new, published):
        db.execute(_INSERT, (now, published, head, None, count, 0, 0))
    events = db.execute(_EVENTS + (_HIDDEN_ARRIVALS if _moves(db) else ""), (published,))
    while some := events.fetchmany(_EVENTS_IN_LIST):
        counts = Counter(change for _, change, _ in some)
        added, packed = None if counts["hidden"] else counts["added"], msgspec.json.encode(some)
        row = now, head, head, compress(packed), added, counts["changed"], counts["removed"]
        db.execute(_INSERT, row)
    db.execute("DELETE FROM touched")


def record_move(db: Database, old: str, new: str) -> None:
    events = compress(msgspec.json.encode([(old, "moved", new)]))
    db.execute(_INSERT, (int(time.time()), 0, 0, events, None, 0, 0))


def last_entry(db: Database) -> int:
    return int(db.value("SELECT coalesce(max(number), 0) FROM history"))


def read_changes(db: Database, since: float = 0, after_entry: int = 0) -> Iterator[AssetChange]:
    """Yield the changes from a POSIX time on, the oldest first. Call it in a snapshot."""
    return _as_changes(_entries(db, since, after_entry))


def latest_changes(db: Database, since: float, most: int) -> tuple[Counter[str], list[AssetChange]]:
    """Return the counts of all that `read_changes` yields, and the last `most` changes."""
    *sums, uncounted = db.execute(
        "SELECT sum(added), sum(changed), sum(removed), sum(added IS NULL) FROM history "
        "WHERE time >= ?",
        (since,),
    ).fetchone()
    if uncounted:
        counts = Counter(change for _, _, change, _ in _entries(db, since))
        return counts, list(deque(read_changes(db, since), most))
    after_entry, after_born, left = 0, 0, most
    for number, after, upto, count in db.execute(
        "SELECT number, after, upto, added + changed + removed FROM history WHERE time >= ? "
        "ORDER BY number DESC",
        (since,),
    ):
        if (left := left - count) <= 0:
            after_entry = number - 1
            after_born = after < upto and db.value(
                "SELECT born FROM assets WHERE seq > ?1 AND seq <= ?2 AND born = seq AND item != 0 "
                "ORDER BY seq DESC LIMIT 1 OFFSET ?3",
                *(after, upto, most),
            )
            break
    latest = deque(_entries(db, since, after_entry, after_born or 0), most)
    counts = Counter({name: n for name, n in zip(_CHANGES, sums, strict=True) if n})
    return counts, list(_as_changes(latest))


def _as_changes(entries: Iterable[_Entry]) -> Iterator[AssetChange]:
    for _, second, change, uri in entries:
        yield AssetChange(from_epoch(second), change, uri)  # type: ignore[arg-type]


def _entries(
    db: Database, since: float = 0, after_entry: int = 0, after_born: int = 0
) -> Iterator[_Entry]:
    """`after_born` leaves out the additions of older assets that are still there."""
    where, window = "time >= ? AND number > ?", (since, after_entry)
    ranges = db.execute(
        f"SELECT after, upto, number, time FROM history WHERE {where} AND events IS NULL "
        "ORDER BY number",
        window,
    ).fetchall()
    ends, first = [each[1] for each in ranges], ranges[0][0] if ranges else None

    def addition(born: int, uri: str) -> _Entry:
        _, _, number, second = ranges[min(bisect_left(ends, born), len(ends) - 1)]
        return number, second, "added", uri

    # Going back in time, so that nothing is listed of an asset from before it was hidden.
    events, hidden, shown_late, removed = [], set[str](), set[int](), dict[int, str]()
    for number, second, data in db.execute(
        f"SELECT number, time, events FROM history WHERE {where} AND events NOT NULL "
        "ORDER BY number DESC",
        window,
    ):
        for uri, change, born in _decode(db.decompressor.text(NO_DICTIONARY, data)):
            if change == "hidden":
                hidden.add(uri)
            elif change != "moved" and uri not in hidden:
                events.append((number, second, change, uri))
                if change == "added":
                    shown_late.add(born)
                elif change == "removed":
                    removed[born] = uri
    living: Iterator[_Entry] = iter(())
    if first is not None:
        events += [addition(n, uri) for n, uri in removed.items() if first < n not in shown_late]
        rows = db.execute(
            f"SELECT a.born, f.uri || a.name FROM {WITH_FOLDER} "
            f"WHERE a.seq > ?1 AND a.born > ?1 AND {PUBLISHED} ORDER BY a.born",
            (max(first, after_born),),
        )
        living = (addition(born, uri) for born, uri in rows if born not in shown_late)
    moves = _moves(db)  # All of them: the removals at an old place are recorded after the move.
    events = [each for each in events if hidden.isdisjoint(_later(each[3], moves))]
    return heapq.merge(living, sorted(events), key=lambda each: each[0])


def _moves(db: Database) -> list[tuple[str, str]]:
    lists = db.column("SELECT events FROM history WHERE upto = 0 ORDER BY number")
    texts = (db.decompressor.text(NO_DICTIONARY, each) for each in lists)
    return [(old, new) for text in texts for old, _, new in _decode(text)]


def _later(uri: str, moves: list[tuple[str, str]]) -> Iterator[str]:
    """Yield the locations that a file had after each of these moves."""
    for old, new in moves:
        if is_within(uri, old):
            yield (uri := new + uri[len(old) :])


def trim_history(db: Database, days: float) -> None:
    """Delete the changes and the runs that are older than this, and bring the counts up to date."""
    cutoff = time.time() - days * 86400
    db.execute(
        "DELETE FROM history WHERE number < coalesce((SELECT number FROM history "
        "WHERE time >= ? ORDER BY number LIMIT 1), (SELECT max(number) + 1 FROM history))",
        (cutoff,),
    )
    db.execute(
        "DELETE FROM runs WHERE started < ? AND number NOT IN "
        "(SELECT max(number) FROM runs GROUP BY config, workflow)",
        (from_epoch(int(max(cutoff, 0))),),
    )
    if db.value("SELECT 1 FROM history WHERE added IS NULL"):
        counts = Counter((number, change) for number, _, change, _ in _entries(db))
        for number in db.column("SELECT number FROM history"):
            db.execute(
                "UPDATE history SET (added, changed, removed) = (?, ?, ?) WHERE number = ?",
                (*(counts[number, change] for change in _CHANGES), number),
            )
