"""The numbers by which assets refer to their items, and which items must be aggregated again."""

from collections.abc import Collection, Iterable
from typing import Any

from scanner_core.engine.catalog.database import EACH, Database, each


def number_items(db: Database, items: Collection[tuple[str, str]]) -> dict[str, int]:
    """Return the number of each item, given as its id and its group or "". That of "" is 0."""
    select = f"SELECT id, number, coalesce(grp, '') FROM item_ids WHERE id IN {EACH}"
    rows = db.execute(select, (each(id for id, _ in items),)).fetchall()
    found = {"": 0} | {id: number for id, number, _ in rows}
    groups = {"": ""} | {id: group for id, _, group in rows}
    first = last = db.value("SELECT coalesce(max(number), 0) FROM item_ids")
    new: list[Any] = []
    unsure = []
    for id, group in items:
        if id not in found:
            last += 1
            found[id], groups[id] = last, group
            new += (last, id, group or None)
        elif group != groups[id]:
            unsure.append(found[id])
    db.insert("item_ids", ("number", "id", "grp"), new)
    db.execute(f"UPDATE item_ids SET is_unsure = 1 WHERE number IN {EACH}", (each(unsure),))
    # Publishing deletes the number again if no asset takes it.
    mark_dirty(db, [*range(first + 1, last + 1), *unsure], has_new_asset=False)
    return found


def mark_dirty(db: Database, items: Iterable[int], *, has_new_asset: bool) -> None:
    """`has_new_asset` makes the item count as changed even if its body is the same."""
    db.execute(
        f"INSERT OR {'REPLACE' if has_new_asset else 'IGNORE'} INTO dirty_items "
        "(number, has_new_asset) SELECT value, ? FROM json_each(?) WHERE value != 0",
        (has_new_asset, each(items)),
    )
