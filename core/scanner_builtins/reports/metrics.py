"""A run's summary in the text format of Prometheus."""

import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from scanner_core import Config, Summary, replacing

OPENING = b"# HELP scanner_run_success "
_OUTCOMES = (
    "added", "changed", "unchanged", "removed", "moved", "failed", "accepted", "opened",
    "held_back",
)  # fmt: skip


def write_metrics(path: Path, config: Config, summary: Summary | None) -> None:
    """Replace a file atomically. `summary` is None for a run that did not reach its end."""
    with replacing(path) as file:
        file.write("".join(_lines(config.name, summary)).encode())


def _lines(config: str, summary: Summary | None) -> Iterator[str]:
    def gauge(name: str, help: str, values: float | Mapping[str, int], label: str = "") -> str:
        text = f"# HELP scanner_{name} {help}\n# TYPE scanner_{name} gauge\n"
        for key, value in values.items() if isinstance(values, Mapping) else [("", values)]:
            own = f",{label}={_quoted(key)}" if label else ""
            text += f"scanner_{name}{{config={_quoted(config)}{own}}} {value}\n"
        return text

    yield gauge("run_success", "1 if the run exited with 0.", int(bool(summary and summary.ok)))
    yield gauge("run_end_timestamp_seconds", "When the run ended.", int(time.time()))
    if summary is None:
        return
    outcomes = {name: getattr(summary, name) for name in _OUTCOMES}
    findings = {name: getattr(summary, name) for name in ("no_time", "no_box", "offline")}
    findings |= dict.fromkeys(("gap", "overlap", "mismatch", "vocabulary", "checksum"), 0)
    yield gauge("run_duration_seconds", "How long the run took.", summary.seconds)
    yield gauge("run_assets", "Assets by what the run did with them.", outcomes, "outcome")
    yield gauge("run_problems", "Sources, outputs and safeguards in error.", len(summary.problems))
    yield gauge("run_sent", "Changes sent to each output.", summary.sent, "destination")
    yield gauge("items", "Items in the catalog.", summary.items)
    yield gauge("collections", "Collections in the catalog.", summary.collections)
    yield gauge("findings", "Findings that stand.", findings | summary.findings, "check")
    yield gauge("corrupt_assets", "Wrong checksums that are not accepted.", summary.corrupt)


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n") + '"'
