"""Looks up assets as runs see them, including those that are not yet published."""

from array import array
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from scanner_core.api.uris import split_uri
from scanner_core.engine.catalog.database import EACH, Database, each
from scanner_core.engine.catalog.rows import (
    LIVE,
    STORED,
    WITH_FOLDER,
    AssetRow,
    Selection,
    State,
    StoredAsset,
    below,
    numbers,
    unpack_entry,
)
from scanner_core.engine.workflow.members import enclosing, is_member, members_root

if TYPE_CHECKING:
    from pyroaring import BitMap64

Located = tuple[str, StoredAsset]
"""An asset, after the URI of its folder."""
_AT_ONCE = 1000


class AssetIndex:
    def __init__(self, db: Database) -> None:
        self.db = db
        self.begin()

    def begin(self) -> None:
        self.start: int = self.db.value("SELECT head FROM meta")
        """An asset born above this was added after the pass began."""

    def folders(self, uris: Iterable[str]) -> dict[str, tuple[int, bytes | None]]:
        """Return the id and the trusted digest of each folder that is known."""
        rows = self.db.execute(
            f"SELECT uri, id, iif(scan, NULL, digest) FROM folders WHERE uri IN {EACH}",
            (each(uris),),
        )
        return {uri: (id, digest) for uri, id, digest in rows}

    def in_folder(self, folder: int, names: Iterable[str]) -> dict[str, StoredAsset]:
        rows = self.db.execute(
            f"SELECT {STORED} FROM assets a WHERE folder = ? AND name IN {EACH} AND {LIVE}",
            (folder, each(names)),
        )
        return {row[0]: StoredAsset._make(row) for row in rows}

    def get(self, uri: str) -> StoredAsset | None:
        folder, name = split_uri(uri)
        found = self.folders([folder]).get(folder)
        return self.in_folder(found[0], [name]).get(name) if found else None

    def with_members(self, root: str) -> list[str]:
        """Return a root and, if it is a file, the root of the members that it may have."""
        return [root, members_root(root)] if self.get(root) else [root]

    def holder(self, folder: str, asset: StoredAsset) -> Located:
        """Return the outermost archive around a member, or any other asset itself."""
        for uri in enclosing(folder):
            if is_member(unpack_entry("", asset.entry)) and (archive := self.get(uri)):
                return split_uri(uri)[0], archive
        return folder, asset

    def select(self, selection: Selection) -> Iterator[Located]:
        """Yield the selected assets, and hold no transaction open in between."""
        where, parameters = selection.sql()
        found = self.db.execute(f"SELECT seq FROM assets a WHERE {where}", parameters)
        return self.numbered(array("q", (seq for (seq,) in found)))

    def numbered(self, seqs: Sequence[int]) -> Iterator[Located]:
        for start in range(0, len(seqs), _AT_ONCE):
            for folder, *row in self.db.execute(
                f"SELECT f.uri, {STORED} FROM {WITH_FOLDER} WHERE a.seq IN {EACH} AND {LIVE}",
                (each(seqs[start : start + _AT_ONCE]),),
            ).fetchall():
                yield folder, StoredAsset._make(row)

    def sample(self, selection: Selection, size: int) -> list[Located]:
        """Return a few assets from all over the selection."""
        where, parameters = selection.sql()
        select = (
            f"SELECT seq FROM assets a WHERE {where} ORDER BY seq * 2654435761 % 1000003 LIMIT ?"
        )
        return list(self.numbered(self.db.column(select, *parameters, size)))

    def older(self, selection: Selection, but_in: "BitMap64") -> Iterator[tuple[int, int]]:
        """Yield `seq` and `born` of the assets from before this pass, except in some folders."""
        select = f"SELECT seq, born, folder FROM assets a WHERE born <= {self.start} AND {LIVE}"
        queries: list[tuple[str, Sequence[Any]]] = [Selection((), selection.source_sets).sql()]
        for root in selection.roots:
            ids = self.db.column("SELECT id FROM folders WHERE uri >= ? AND uri < ?", *below(root))
            queries += [
                (f"folder IN {EACH}", [each(id for id in ids if id not in but_in)]),
                ("folder = (SELECT id FROM folders WHERE uri = ?) AND name = ?", split_uri(root)),
            ]
        for where, parameters in queries if self.start else ():
            for seq, born, folder in self.db.execute(f"{select} AND {where}", parameters):
                if folder not in but_in:
                    yield seq, born

    def moved(self, source_sets: Collection[int]) -> list[tuple[int, int]]:
        """Return `seq` and `born` of the assets that no run has seen since they were moved."""
        return self.db.execute(
            "SELECT seq, born FROM assets a INDEXED BY assets_unsettled WHERE state != 0 "
            f"AND state = {State.MOVED} AND sources IN {numbers(source_sets)} AND {LIVE}"
        ).fetchall()

    def count_older(
        self, selection: Selection, *, visible: bool = False, since: int | None = None
    ) -> int:
        where, parameters = selection.sql()
        only = "AND a.item != 0" if visible else ""
        sql = f"SELECT count(*) FROM assets a WHERE {where} AND born <= ? AND {LIVE} {only}"
        return int(self.db.value(sql, *parameters, self.start if since is None else since))

    def starting_with(self, prefix: str, source_sets: Collection[int]) -> Iterator[tuple[str, int]]:
        """Yield the URI and `born` of the assets whose URIs begin with some text."""
        (folder, name), end = split_uri(prefix), "\U0010ffff"
        select = (
            "SELECT f.uri || a.name, a.born FROM folders f CROSS JOIN assets a ON a.folder = f.id "
            f"WHERE +a.sources IN {numbers(source_sets)} AND {LIVE} AND "
        )
        in_folder = "f.uri = ? AND a.name >= ? AND a.name < ?"
        yield from self.db.execute(select + in_folder, (folder, name, name + end))
        yield from self.db.execute(select + "f.uri >= ? AND f.uri < ?", (prefix, prefix + end))

    def names_in(self, folders: Iterable[str]) -> Iterator[tuple[str, str, int]]:
        """Yield the folder, name and `born` of the assets directly in some folders."""
        select = f"SELECT f.uri, a.name, a.born FROM {WITH_FOLDER} WHERE f.uri IN {EACH} AND {LIVE}"
        return self.db.execute(select, (each(folders),))

    def hidden_plans(self, source_sets: Collection[int]) -> list[int]:
        return self.db.column(
            "SELECT DISTINCT plan FROM assets INDEXED BY hidden_by_name "
            f"WHERE item = 0 AND sources IN {numbers(source_sets)}"
        )

    def hidden_like(self, names: Iterable[str], identities: Iterable[int]) -> Iterator[Located]:
        """Yield the hidden assets that have one of these names or identities."""
        seqs = self.db.column(
            f"SELECT seq FROM assets INDEXED BY hidden_by_name WHERE item = 0 AND name IN {EACH} "
            "UNION SELECT seq FROM assets INDEXED BY hidden_by_identity "
            f"WHERE item = 0 AND identity IN {EACH}",
            each(names),
            each(filter(None, identities)),
        )
        return self.numbered(seqs)

    def spare_row(self, uri: str, source: int) -> AssetRow | None:
        packed = self.db.value(
            "SELECT row FROM spare_rows WHERE uri = ? AND source = ?", uri, source
        )
        return msgspec.msgpack.decode(packed, type=AssetRow) if packed else None

    def step_cache(self, asset: StoredAsset | AssetRow) -> bytes:
        return self.db.decompressor.text(asset.dictionary, asset.data).partition(b"\n")[2]

    def body(self, asset: StoredAsset | AssetRow) -> bytes:
        return self.db.decompressor.body(asset.dictionary, asset.data)

    def failures_of(self, uri: str) -> dict[str, str]:
        return dict(self.db.execute("SELECT step, reason FROM failures WHERE uri = ?", (uri,)))

    def mounts(self, root: str) -> list[str]:
        return self.db.column("SELECT uri FROM mounts WHERE uri >= ? AND uri < ?", *below(root))
