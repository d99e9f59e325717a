"""A run's progress bar and closing summary."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from scanner_core import AssetChange, Summary, replacing
from scanner_core.cli import Progress, hints, many, print_json, print_table, say

if TYPE_CHECKING:
    from scanner_core.pipelines import JobSummary, PipelineSummary

_MOST_PROBLEMS = 20
_MOST_SUFFIXES = 6


@contextmanager
def progress_bar() -> Iterator[Progress | None]:
    """Provide a callback that draws progress, if standard error is a terminal."""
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

    def show(summary: Summary, stage: str) -> None:
        nonlocal drawn
        if stage == "printing":
            bar.stop()  # Records may be about to go to the same terminal.
        elif (now := time.monotonic()) - drawn > 0.1 or stage != "scanning":
            drawn, rate = now, summary.seen / (now - start)
            text = f"{stage}: {summary.seen:,} assets ({rate:,.0f}/s), {summary.failed:,} failed"
            bar.update(task, description=text, refresh=True)

    with bar:
        yield show


def report(summary: Summary, command: Callable[[str], str]) -> None:
    """`command` returns what to type for one of the commands that show this catalog."""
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
    for hint in hints() if summary.unread else ():
        if count := summary.unread.get(hint.plugins[0], 0):
            say(f"{many(count, 'file')} could be read by {hint.plugins[0]}. Run: {hint.command()}")
    if summary.moved:
        say(f"{many(summary.moved, 'asset')} moved with their source.")
    _report_missing(summary, command)
    for config, count in summary.other_records.items():
        say(f"{many(count, 'asset')} left to {config}. For a trial, use --catalog.")
    if summary.expired:
        say(f"{many(summary.expired, 'asset')} used cached results of an older plugin version.")
    if summary.raw_gone:
        say(f"The raw data of {many(summary.raw_gone, 'asset')} is gone. Their records are kept.")
    for step, count in summary.unserved.items():
        say(f"The step '{step}' needs the bytes of {many(count, 'asset')}: records kept.")
    if summary.failed:
        known = f"{summary.accepted:,} of the failed were accepted. " if summary.accepted else ""
        say(f"{known}For what failed and why: {command('failures')}")
    if summary.findings:
        found = tuple(f"{count:,} {check}" for check, count in sorted(summary.findings.items()))
        say(f"Findings: {', '.join(found)}. For which and why: {command('audit')}")
    if summary.corrupt:
        say(
            f"error: {many(summary.corrupt, 'file')} with a wrong checksum, which is not "
            "published. Restore each, or pass it to `scanner accept` if its content is right."
        )
    _remark(summary.notes, summary.problems[:_MOST_PROBLEMS])
    if more := len(summary.problems[_MOST_PROBLEMS:]):
        say(f"And {more:,} more: {command('failures')}")


def _report_missing(summary: Summary, command: Callable[[str], str]) -> None:
    counts = {
        "with no time": summary.no_time,
        "with no box": summary.no_box,
        "on tape": summary.offline,
    }
    if found := [f"{many(count, 'file')} {what}" for what, count in counts.items() if count]:
        say(f"{', '.join(found)}. For which and why: {command('audit')}")
    if summary.unrecognised:
        suffixes = [
            f"{n:,} {suffix or 'with no suffix'}" for suffix, n in summary.unrecognised.items()
        ]
        more = ", …" if len(suffixes) > _MOST_SUFFIXES else ""
        total = many(sum(summary.unrecognised.values()), "file")
        say(f"{total} that no plugin reads: {', '.join(suffixes[:_MOST_SUFFIXES])}{more}.")


def report_dry_run(summary: Summary, changes: Sequence[AssetChange], as_json: bool) -> None:
    if as_json:
        rows = [{"change": each.change, "location": each.location} for each in changes]
        print_json({"changes": rows, "sent": summary.sent})
    elif changes:
        print_table(("Change", "Asset"), ((each.change, each.location) for each in changes))
    for destination, count in summary.sent.items():
        say(f"{many(count, 'change')} would be sent to {destination}.")
    say("Dry run: nothing was written.")


def report_job(job: "JobSummary") -> None:
    how = ", read from the cache" * job.cached + "".join(f", to {to}" for to in job.written)
    say(f"{job.name}: {many(job.rows, 'row')} in {job.seconds:.1f} s{how}")


def report_pipeline(summary: "PipelineSummary") -> None:
    _remark(summary.notes, summary.problems)
    if summary.failed:
        say(f"The jobs continued after {many(summary.failed, 'failure')}.")


def write_summary(path: Path, summary: msgspec.Struct) -> None:
    with replacing(path) as file:
        file.write(msgspec.json.format(msgspec.json.encode(summary)) + b"\n")


def _remark(notes: list[str], problems: list[str]) -> None:
    for note in notes:
        say(f"note: {note}")
    for problem in problems:
        say(f"error: {problem}")
