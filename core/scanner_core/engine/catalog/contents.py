"""The cached results of indexers, stored once for each content."""

from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING

import msgspec

from scanner_core.api.findings import Finding
from scanner_core.engine.catalog.compression import NO_DICTIONARY, compress
from scanner_core.engine.catalog.database import EACH, Database, each

if TYPE_CHECKING:
    from scanner_core.engine.workflow.indexing import IndexResult

_pack = msgspec.msgpack.Encoder().encode


def load_results(db: Database, sha1s: Collection[str], attachments: bool) -> list["IndexResult"]:
    from scanner_core.engine.workflow.indexing import IndexResult

    found, wanted = {}, (each(sha1s),)
    for sha1, key, version, facts, findings in db.execute(
        f"SELECT sha1, key, version, facts, findings FROM contents WHERE sha1 IN {EACH}", wanted
    ):
        listed = msgspec.msgpack.decode(findings, type=list[Finding])
        found[sha1, key] = IndexResult(sha1, key, version, msgspec.msgpack.decode(facts), listed)
    select = f"SELECT sha1, key, name, data FROM attachments WHERE sha1 IN {EACH}"
    for sha1, key, name, data in db.execute(select, wanted) if attachments else ():
        found[sha1, key].attachments[name] = db.decompressor.text(NO_DICTIONARY, data)
    return list(found.values())


def save_results(db: Database, results: Iterable["IndexResult"]) -> None:
    for result in results:
        key = result.sha1, result.key
        db.execute(
            "INSERT OR REPLACE INTO contents (sha1, key, version, facts, findings) "
            "VALUES (?, ?, ?, ?, ?)",
            (*key, result.version, _pack(result.facts), _pack(result.findings)),
        )
        db.execute("DELETE FROM attachments WHERE sha1 = ? AND key = ?", key)
        db.executemany(
            "INSERT INTO attachments (sha1, key, name, data) VALUES (?, ?, ?, ?)",
            ((*key, name, compress(data)) for name, data in result.attachments.items()),
        )


def read_attachment(db: Database, sha1: str, name: str) -> bytes | None:
    """Return the attachment of this name that was made last."""
    sql = "SELECT data FROM attachments WHERE sha1 = ? AND name = ? ORDER BY number DESC"
    data = db.value(sql, sha1, name)
    return data and db.decompressor.text(NO_DICTIONARY, data)
