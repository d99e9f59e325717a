"""The `check` command."""

import shlex
from contextlib import suppress
from functools import cache
from pathlib import Path

import click

from scanner_builtins.trial.coverage import nearest_dataset, uncovered_notes
from scanner_builtins.trial.graph import as_mermaid, as_tree
from scanner_builtins.trial.report import Report, StepReport, summarise
from scanner_builtins.trial.sampling import sample
from scanner_core import Config, ConfigError, FailureRecord, load_plugin, trace_all
from scanner_core.cli import (
    Source,
    aggregate_traces,
    check_overwrites,
    config_argument,
    installed_plugins,
    json_option,
    load_either,
    many,
    print_json,
    print_table,
    printable,
    say,
    set_option,
)
from scanner_core.pipelines import Pipeline, check_pipeline_overwrites

_MOST_ROWS = 10
_MOST_FACETS = 50
_WIDEST_VALUE = 40


@click.command("check")
@config_argument
@click.option(
    "--sample",
    "size",
    type=click.IntRange(0),
    default=200,
    show_default=True,
    help="Assets to try from each source. With 0, no source is sampled.",
)
@click.option(
    "--graph",
    type=click.Choice(["text", "mermaid"]),
    is_flag=False,
    flag_value="text",
    help="Of a pipeline file: print its process graph.",
)
@set_option
@json_option
def check_command(
    config: Path, size: int, graph: str | None, variables: dict[str, str], as_json: bool
) -> int:
    """Report every mistake in CONFIG, then try it on a sample. Writes nothing."""
    if not isinstance(loaded := load_either(config, variables), Config):
        if as_json:
            raise ConfigError(f"--json is for run configs, and {config} is a pipeline file")
        return _check_pipeline(loaded, graph)
    if graph:
        raise ConfigError(f"--graph is for pipeline files, and {config} is a run config")
    check_overwrites(loaded)
    say(f"{config} is valid.")
    broken = [
        f"the workflow '{name}' is not used: {why}" for name, why in loaded.broken_presets.items()
    ]
    for warning in (*broken, *uncovered_notes(loaded)):
        say(f"note: {warning}")
    reports = [_try(loaded, source, size) for source in loaded.sources if size]
    if as_json:
        print_json(reports)
    else:
        for report in reports:
            _print(loaded, report)
        if misses := [uri for report in reports for step in report.steps for uri in step.misses]:
            say(f"\nTo see why: {shlex.join(['scanner', 'explain', str(config), misses[0]])}")
    return int(any(report.failures for report in reports))


def short(where: str) -> str:
    """Name a preset's file by the preset, and a file below the working folder from there."""
    for file, name in _presets().items():
        if where == file or where.startswith(f"{file}:"):
            return f"preset {name}{where.removeprefix(file)}"
    return where.removeprefix(f"{Path.cwd()}/")


@cache
def _presets() -> dict[str, str]:
    names = {}
    for name in installed_plugins("workflow"):
        with suppress(ConfigError):  # A broken one gives no step.
            names[str(load_plugin("workflow", name))] = name
    return names


def brief(value: str, width: int) -> str:
    return (value if len(value) <= width else f"{value[: width - 1]}…") or "(empty)"


def _check_pipeline(pipeline: Pipeline, graph: str | None) -> int:
    check_pipeline_overwrites(pipeline)
    if graph:
        _line((as_mermaid if graph == "mermaid" else as_tree)(pipeline))
    steps = sum(len(job.steps) for job in pipeline.jobs)
    say(f"The pipeline is valid: {many(len(pipeline.jobs), 'job')}, {many(steps, 'step')}.")
    return 0


def _try(config: Config, source: Source, size: int) -> Report:
    if source.input.is_live:
        return Report(source.name, is_live=True)
    source.input.pass_over(config.written_paths())
    found = sample(source, size)
    traces = list(trace_all(source, found.assets, config.timeout))
    report, (_, failures) = summarise(source.name, found, traces), aggregate_traces(source, traces)
    report.failures += [FailureRecord(group, "aggregate", why) for group, why in failures.items()]
    return report


def _print(config: Config, report: Report) -> None:
    if report.is_live:
        _line(f"\n{report.source}: not sampled, since that would use up its messages.")
        return
    counts = {
        "kept": report.kept,
        "hidden": report.hidden,
        "dropped by a step": report.dropped,
        "more dropped by the source's filters": report.filtered,
    }
    _line(
        f"\n{report.source}: {'all' if report.is_whole else 'a sample of'} {report.sampled:,} "
        f"assets. {', '.join(f'{n:,} {label}' for label, n in counts.items() if n)}".rstrip()
    )
    _table(
        ("Step", "Where", "Matched", "Missed", "Skipped", "Failed", "Dropped"),
        [(step.name, short(step.where), *_outcomes(step)) for step in report.steps],
    )
    titles: dict[tuple[str, ...], list[str]] = {}
    for step in report.steps:
        title = f"{step.name} at {short(step.where)} missed {step.missed:,}"
        titles.setdefault(tuple(step.misses), []).append(title)
    for misses, alike in titles.items():
        _examples(",\n".join(alike), list(misses))
    _table(
        ("Facet", "Coverage", "Values", "Commonest"),
        [
            (f.name, _share(f.assets, report.kept), f.distinct, list(map(_counted, f.commonest)))
            for f in report.facets
        ],
        _MOST_FACETS,
    )
    _table((f"Item ({len(report.items):,})", "Sampled assets"), [*report.items.items()], _MOST_ROWS)
    if report.companions:
        _line(f"\n{report.companions:,} are companions, which join the item of their data.")
    for facets, group in report.alone.items():
        _examples(
            f"Left alone, each an item, for lack of {facets}: {group.count:,}", group.examples
        )
    uncovered = report.uncovered
    _examples(f"No description covers {uncovered.count:,}", uncovered.examples)
    if uncovered.examples and (nearest := nearest_dataset(config, uncovered.examples[0])):
        _line(nearest)
    _table(
        ("Failed", "Step", "Reason"),
        [(f.uri, f.step, f.reason) for f in report.failures],
        _MOST_ROWS,
    )


def _line(text: str) -> None:
    click.echo(printable(text))


def _table(
    columns: tuple[str, ...], rows: list[tuple[object, ...]], most: int | None = None
) -> None:
    if rows:
        click.echo()
        print_table(columns, rows[:most])
        if most and len(rows) > most:
            _line(f"and {len(rows) - most:,} more; --json lists them all")


def _examples(title: str, uris: list[str]) -> None:
    if uris:
        _line("\n  ".join([f"\n{title}, such as:", *uris]))


def _outcomes(step: StepReport) -> tuple[object, ...]:
    return _share(step.matched, step.tried), step.missed, step.skipped, step.failed, step.dropped


def _share(part: int, whole: int) -> str:
    return f"{part:,} ({100 * part // whole}%)"


def _counted(pair: tuple[str, int]) -> str:
    value, count = pair
    return f"{brief(value, _WIDEST_VALUE)} ({count:,})"
