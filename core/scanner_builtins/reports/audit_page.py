"""The audit as one HTML file, with no script and nothing to fetch."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from importlib import resources

from scanner_builtins.checks.steps import seconds
from scanner_core import Body, Catalog, FindingRecord, time_range
from scanner_core.cli import many, printable

OPENING = b'<!doctype html>\n<meta name="generator" content="scanner audit">\n'
MOST_ROWS = 50_000
"""Of each table. Beyond this a browser stalls, so items with findings come first."""
_OPEN_ROWS = 200


def counts_of(findings: Iterable[FindingRecord]) -> list[tuple[str, str, int, int]]:
    """Return each check and collection, with its open and its accepted findings."""
    counts = Counter((each.check, each.collection_id or "", each.accepted) for each in findings)
    keys = sorted({key[:2] for key in counts})
    return [(*key, counts[*key, False], counts[*key, True]) for key in keys]


def size_text(size: float) -> str:
    """Return `512 B` or `1.5 GB`."""
    power = min((len(str(int(size))) - 1) // 3, 5)
    return f"{size / 1000**power:.1f} {' kMGTP'[power]}B" if power else f"{size:.0f} B"


def page(catalog: Catalog, findings: Sequence[FindingRecord]) -> Iterator[str]:
    """Yield the pieces of the report."""
    style = resources.files(__package__).joinpath("audit_page.css").read_text()
    accepted = sum(each.accepted for each in findings)
    yield OPENING.decode()
    yield (
        '<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        '<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; '
        "style-src 'unsafe-inline'\">"
        f"<title>Audit of {_text(catalog.path.name)}</title><style>{style}</style>"
        f"<h1>Audit of {_text(catalog.path.name)}</h1>"
        f"<p>{many(len(findings) - accepted, 'open finding')}, and {accepted:,} accepted.</p>"
    )
    if findings:
        yield from _table(("Check", "Collection", "Open", "Accepted"), counts_of(findings))
    items: dict[str, list[_Item]] = defaultdict(list)
    flagged = {each.item_id for each in findings}
    for record in catalog.records("items"):
        body = record.body
        items[body.get("collection_id", "")].append(_Item(record.id, body, record.id in flagged))
    yield "<h2>Volume</h2>"
    yield from _volume(items)
    yield '<h2>Coverage</h2><p>Each bar is one item. <span class="key">Gaps</span> are marked.</p>'
    for collection, own in sorted(items.items()):
        yield from _coverage(collection, own)
    yield "<h2>Findings</h2>" * bool(findings)
    for check in sorted({each.check for each in findings}):
        rows = [
            (each.location or each.item_id, each.message, "accepted" * each.accepted)
            for each in findings
            if each.check == check
        ]
        yield _details(check, many(len(rows), "finding"), len(rows))
        yield from _table(("Asset or item", "Finding", ""), rows[:MOST_ROWS])
        yield _left_out(len(rows)) + "</details>"


class _Item:
    """What the report keeps of an item, whose whole record may be large."""

    __slots__ = ("assets", "gaps", "id", "is_flagged", "is_ongoing", "size", "times")

    def __init__(self, id: str, body: Body, is_flagged: bool) -> None:
        facets = body.get("properties", {})
        self.id, self.is_flagged, self.gaps = id, is_flagged, body.get("gaps", ())
        self.assets, self.size = body.get("asset_count", 0), body.get("size")
        self.times, self.is_ongoing = time_range(facets), facets.get("ongoing") is True


def _volume(items: dict[str, list[_Item]]) -> Iterator[str]:
    sizes = {
        name: [each.size for each in own if each.size is not None] for name, own in items.items()
    }
    largest = max(map(sum, sizes.values()), default=0) or 1
    yield "<table><tr><th>Collection<th class=n>Items<th class=n>Assets<th class=n>Size<th>"
    for name, own in sorted(items.items()):
        size = sum(sizes[name])
        yield (
            f"<tr><td>{_text(name)}<td class=n>{len(own):,}"
            f"<td class=n>{sum(each.assets for each in own):,}"
            f"<td class=n>{size_text(size) if sizes[name] else 'not listed'}"
            f'<td class=track><div><b style="width:{size / largest:.1%}"></b></div>'
        )
    yield "</table>"


def _coverage(collection: str, items: list[_Item]) -> Iterator[str]:
    timed = [(each, each.times) for each in items if each.times]
    if not timed:
        return
    first = min(start for _, (start, _) in timed)
    last = max(start if each.is_ongoing else end for each, (start, end) in timed)
    origin, length = seconds(first), max(seconds(last) - seconds(first), 1)

    def bar(tag: str, start: str, end: str) -> str:
        left, right = ((seconds(min(each, last)) - origin) / length for each in (start, end))
        return (
            f'<{tag} style="left:{left:.2%};width:{right - left:.2%}" '
            f'title="{start[:10]} to {end[:10]}"></{tag}>'
        )

    timed.sort(key=lambda each: not each[0].is_flagged)
    yield _details(collection, many(len(timed), "item") + " with a time", len(timed))
    yield f"<table><tr><th>Item<th>From<th>To<th class=axis>{first[:10]}<span>{last[:10]}</span>"
    for item, (start, end) in timed[:MOST_ROWS]:
        bars = bar("b", start, end) + "".join(bar("i", *gap) for gap in item.gaps)
        yield (
            f"<tr><td{' class=flagged' * item.is_flagged}>{_text(item.id)}<td class=d>{start[:10]}"
            f"<td class=d>{'ongoing' if item.is_ongoing else end[:10]}"
            f"<td class=track><div>{bars}</div>\n"
        )
    yield f"</table>{_left_out(len(timed))}</details>"


def _details(name: str, count: str, rows: int) -> str:
    return f"<details{' open' * (rows <= _OPEN_ROWS)}><summary>{_text(name)}: {count}</summary>"


def _left_out(rows: int) -> str:
    return f"<p>{rows - MOST_ROWS:,} more are left out.</p>" if rows > MOST_ROWS else ""


def _table(columns: Sequence[str], rows: Sequence[Sequence[object]]) -> Iterator[str]:
    kinds = [" class=n" * isinstance(cell, int) for cell in rows[0]]
    yield "<table><tr>" + "".join(f"<th{k}>{name}" for k, name in zip(kinds, columns, strict=True))
    for row in rows:
        cells = (f"{cell:,}" if isinstance(cell, int) else _text(cell) for cell in row)
        yield "<tr>" + "".join(f"<td{k}>{cell}" for k, cell in zip(kinds, cells, strict=True))
    yield "</table>"


def _text(value: object) -> str:
    return escape(printable(value))
