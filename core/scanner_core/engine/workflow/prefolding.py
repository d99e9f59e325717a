"""Folds groups in the worker, which has their bodies at hand and need not decode them.

Most groups lie within one batch. The catalog uses such a fold only if the group turns out to have
exactly the same rows, and otherwise folds it as usual.
"""

import hashlib
from collections.abc import Iterable, Sequence

import msgspec

from scanner_core.engine.workflow.asset import AssetState
from scanner_core.engine.workflow.folding import Role, fold
from scanner_core.engine.workflow.item_checking import ItemReport, check_items, outcome, to_check
from scanner_core.engine.workflow.plan import Plan
from scanner_core.engine.workflow.versions import package_of


class Prefold(msgspec.Struct, array_like=True, gc=False):
    plan: int
    dictionary: int
    count: int
    digest: bytes
    """Of the compressed rows, in the order in which they were folded."""
    records: dict[str, bytes]
    reports: dict[str, ItemReport] = {}


def digest_of(packed: Iterable[bytes]) -> bytes:
    return hashlib.sha256(b"".join(packed)).digest()


def prefold(
    plan: Plan, assets: Sequence[AssetState], dictionary: int, packed: Sequence[bytes]
) -> dict[str, Prefold]:
    """Return the folds by group. `packed` holds the compressed row of each asset."""
    aggregator = plan.aggregator.plugin
    # Other aggregators are promised whole groups, and a template's ids must be checked.
    if package_of(type(aggregator)) != "scanner_builtins" or plan.summary.item_id:
        return {}
    groups: dict[str, list[tuple[str, str, str, int]]] = {}
    bodies = {}
    for number, asset in enumerate(assets):
        if (placement := asset.placement) and placement.role == Role.DATA:
            body = bodies[number] = placement.body
            member = body["item_id"], asset.folder, asset.name, number
            groups.setdefault(placement.group, []).append(member)
    folds, items = {}, {}
    for group, members in groups.items() if len(groups) > 1 else ():  # One alone is likely larger.
        numbers = [member[-1] for member in sorted(members)]
        try:
            records = fold(aggregator, plan.grouping, map(bodies.__getitem__, numbers))
        except Exception:
            continue  # The catalog folds it again, and reports the error.
        digest = digest_of(map(packed.__getitem__, numbers))
        folds[group] = Prefold(plan.key, dictionary, len(numbers), digest, records)
        items[group] = to_check(records, [bodies[number] for number in numbers])
    for group in check_items(items):
        del folds[group]  # The catalog checks it again, and reports the error.
    for group, made in folds.items():
        for item in items[group]:
            if item.findings or item.gaps or item.identifiers:
                made.records[item.record.id], made.reports[item.record.id] = outcome(item)
    return folds
