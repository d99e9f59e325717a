"""Reads a pipeline file, and checks all of it."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from scanner_core.api.errors import ConfigError, nearest
from scanner_core.api.ids import digest
from scanner_core.api.options import option
from scanner_core.api.redaction import redact
from scanner_core.engine.config.run_config import available_cores, check_positive
from scanner_core.engine.workflow.source import DEFAULT_TIMEOUT
from scanner_core.engine.yaml_config.nodes import Node, expand, read_document
from scanner_core.engine.yaml_config.structure import Mistakes, convert, structure
from scanner_core.pipelines.processes import Process, named, read_process, unfolded, uses
from scanner_core.pipelines.steps import JobStep, kinds_of, read_job_step


@attrs.frozen
class PipelineFile:
    pipeline: list[Node] = option("The jobs, in order. Each is a name with a list of steps.")
    environment: dict[str, Node] = option("Values for `${env.NAME}`.", {})
    processes: dict[str, Node] = option("Named sequences of steps, which jobs use as steps.", {})
    workers: int | None = option("Default: the cores that this process may use.", None)
    timeout: float = option(
        "Seconds for one row in an extraction method or indexer.", DEFAULT_TIMEOUT
    )


@attrs.define
class Job:
    name: str
    steps: list[JobStep]
    needs: list[str]
    """The earlier jobs whose rows it uses, or whose files it reads."""


@attrs.define
class Pipeline:
    """A checked pipeline file."""

    file: Path
    jobs: list[Job]
    identity: str
    """Differs between the runs of a batch, so that none takes another's records for its own."""
    workers: int
    timeout: float

    def only(self, names: Sequence[str]) -> list[Job]:
        """Return the named jobs and those that they need, in order; with no names, all."""
        known = [job.name for job in self.jobs]
        for name in names:
            if name not in known:
                raise ConfigError(f"there is no job '{name}'. {nearest(name, known)}")
        wanted = set(names or known)
        for job in reversed(self.jobs):
            wanted.update(job.needs if job.name in wanted else ())
        return [job for job in self.jobs if job.name in wanted]


def load_pipeline(
    source: str | os.PathLike[str] | Mapping[str, Any] | Node,
    variables: Mapping[str, str] | None = None,
) -> Pipeline:
    """Read a pipeline, given as a path or as a mapping. `variables` override all others."""
    node = read_document(Path(source)) if isinstance(source, str | os.PathLike) else Node.of(source)
    file = Path(os.path.abspath(node.file or "pipeline"))
    written = structure(node, PipelineFile)
    texts = "\n".join(each.value for each in node.walk() if isinstance(each.value, str))
    used = sorted({*written.environment, *re.findall(r"\$\{env\.(\w+)\}", texts)})
    values = _variables(written, used, variables or {})
    expand(node.holding([*written.pipeline, *written.processes.values()]), values)
    jobs: dict[str, Job] = {}
    with Mistakes() as mistakes:
        check_positive(node, written, mistakes)
        processes = {name: read_process(each) for name, each in written.processes.items()}
        for name in processes:
            with mistakes.noted():
                for each in uses(name, processes):
                    kinds_of(each)
        listed = [named(each, "job", "report: [STEP, ...]") for each in written.pipeline]
        if not listed:
            raise node.error("the pipeline has no job")
        names = [name for name, _ in listed]
        for name, steps in listed:
            if name in jobs:
                first = listed[names.index(name)][1].line
                mistakes.add(steps.error(f"the job's name is repeated from line {first}"))
            job = Job(name, [], [])
            with mistakes.noted():
                job.steps = _steps(steps, processes, file.parent, values, mistakes)
                _link(job, list(jobs.values()), names)
            jobs[name] = job
    identity = digest(ascii((file, [redact(values.get(name, "")) for name in used])))
    return Pipeline(
        file, list(jobs.values()), identity, written.workers or available_cores(), written.timeout
    )


def _variables(written: PipelineFile, known: list[str], given: Mapping[str, str]) -> dict[str, str]:
    for name in given:
        if name not in known:
            raise ConfigError(
                f"--set {name}: the file has no such variable. {nearest(name, known)}"
            )
    values = {**os.environ, **given}
    for name, each in written.environment.items():
        # One with no value is only declared, and must come from outside.
        if name not in given and each.value is not None:
            values[name] = convert(expand(each, values), str)
    return values


def _steps(
    node: Node,
    processes: Mapping[str, Process],
    folder: Path,
    variables: Mapping[str, str],
    mistakes: Mistakes,
) -> list[JobStep]:
    if not isinstance(node.value, list) or not node.value:
        raise node.error("a job is a list of steps, each starting with '- '")
    written, steps = unfolded(node.value, processes), []
    for number, each in enumerate(written, 1):
        with mistakes.noted():
            steps.append(
                read_job_step(each, number == 1, number == len(written), folder, variables)
            )
    return steps


def _link(job: Job, earlier: list[Job], names: list[str]) -> None:
    """Note what a job needs, and refuse a reference or a file that cannot be right."""
    before = [(other.name, step) for other in earlier for step in other.steps]
    with Mistakes() as mistakes:
        for step in job.steps:
            for name, node in step.references():
                if any(other.name == name for other in earlier):
                    job.needs.append(name)
                elif name in names:
                    when = "is this job itself" if name == job.name else "runs later"
                    mistakes.add(node.error(f"'{name}' {when}; a job can use only earlier ones"))
                else:
                    mistakes.add(node.error(f"there is no job '{name}'. {nearest(name, names)}"))
            for name, other in before:
                if name != job.name and step.reads_from(other):
                    job.needs.append(name)
                lost = step.writes & (other.reads | other.writes) if step.kind == "output" else ()
                for path in sorted(lost)[-1:]:
                    verb = "reads" if path in other.reads else "writes"
                    line = other.node.line
                    mistakes.add(
                        step.node.error(f"would overwrite {path}, which line {line} {verb}")
                    )
            before.append((job.name, step))
    job.needs = list(dict.fromkeys(job.needs))
