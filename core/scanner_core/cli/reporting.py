"""A run's progress bar and closing summary."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from scanner_core import registry
from scanner_core.cli.printing import many, say
from scanner_core.runner.session import Progress, Stage
from scanner_core.runner.summary import Summary

_MOST_PROBLEMS = 20


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    """Give a callback that draws progress, if standard error is a terminal."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich import progress as bars
    from rich.console import Console

    # With no thread of its own to refresh it, workers can still be forked.
    bar = bars.Progress(
        bars.SpinnerColumn(),
        bars.BarColumn(20),
        bars.TextColumn("{task.description}"),
        bars.TimeElapsedColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task, start, drawn = bar.add_task("starting", total=None), time.monotonic(), 0.0

    def show(summary: Summary, stage: Stage) -> None:
        nonlocal drawn
        if stage == "printing":
            bar.stop()  # Records may be about to go to the same terminal.
        elif (now := time.monotonic()) - drawn > 0.1 or stage != "scanning":
            drawn, rate = now, summary.seen / (now - start)
            text = f"{stage}: {summary.seen:,} assets ({rate:,.0f}/s), {summary.failed:,} failed"
            bar.update(task, description=text, refresh=True)

    with bar:
        yield show


def report(summary: Summary, catalog_argument: str) -> None:
    if summary.started:
        counts = ("added", "changed", "unchanged", "removed", "failed", "opened")
        done = ", ".join(f"{getattr(summary, name):,} {name}" for name in counts)
        say(
            f"{many(summary.seen, 'asset')} in {summary.seconds:.1f} s: {done}. The catalog has "
            f"{many(summary.items, 'item')} in {many(summary.collections, 'collection')}."
        )
    for facet, count in summary.lacking.items():
        say(f"{many(count, 'asset')} without the aggregation facet '{facet}': each is an item.")
    if summary.unsorted:
        say(f"{many(summary.unsorted, 'asset')} with no description: in 'unsorted'.")
    for hint in registry.hints() if summary.unread else ():
        if count := summary.unread.get(hint.plugins[0], 0):
            say(f"{many(count, 'file')} could be read by {hint.plugins[0]}. Run: {hint.command()}")
    if summary.raw_gone:
        say(f"The raw data of {many(summary.raw_gone, 'asset')} is gone. Their records are kept.")
    for step, count in summary.unserved.items():
        say(f"The step '{step}' needs the bytes of {many(count, 'asset')}: records kept.")
    if summary.failed:
        say(f"For what failed and why: scanner failures {catalog_argument}")
    for note in summary.notes:
        say(f"note: {note}")
    for problem in summary.problems[:_MOST_PROBLEMS]:
        say(f"error: {problem}")
    if more := len(summary.problems[_MOST_PROBLEMS:]):
        say(f"And {more:,} more: scanner failures {catalog_argument}")
