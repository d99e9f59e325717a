"""A pipeline's per-row steps run in workers: isolated, limited in time, and in order."""

import json
import os
import uuid

import pytest

from scanner_core import ScannerError
from scanner_core.pipelines import run_pipeline

RULES = """
import os, time
seen = []

def rows(count):
    return ({"location": f"/data/{n}", "n": n} for n in range(count))

def crash(row):
    return os._exit(7) if row["n"] == 2 else {"done": True}

def crash_once(row, mark):
    if row["n"] == 2 and not os.path.exists(mark):
        os.mkdir(mark)
        os._exit(7)

def hang(row):
    return time.sleep(60) if row["n"] == 2 else {"done": True}

def meet(row, folder):
    "Wait until another process is at work too."
    if not seen:
        seen.append(open(f"{folder}/{os.getpid()}", "w").close())
        while len(os.listdir(folder)) < 2:
            time.sleep(0.01)
    time.sleep(0.2 * (row["n"] == 0))
    return {"pid": os.getpid()}

def count(row):
    time.sleep(1.1 * (row["n"] == 5))  # The worker then hands back the rest of its batch.
    seen.append(row)
    return {"place": len(seen) - 1}

def pid(row, name):
    return {name: os.getpid()}

def look_up(row, table):
    return {"size": sum(1 for _ in table)}

def both(first, second):
    return [*first, *second]
"""


@pytest.fixture
def pipeline(project):
    module = f"rules_{uuid.uuid4().hex}"
    project.write(f"{module}.py", RULES)

    class Pipeline:
        def call(self, name, **options):
            return {"call": {"function": f"{module}:{name}", **options}}

        def source(self, count):
            return self.call("rows", arguments={"count": count})

        def run(self, *steps, before=(), **top):
            jobs = [*before, {"main": [*steps, {"json_lines": {"path": "out.jsonl"}}]}]
            self.summary = run_pipeline(project.write("p.yml", top | {"pipeline": jobs}))
            lines = (project.folder / "out.jsonl").read_text().splitlines()
            return [json.loads(line)["body"] for line in lines]

    return Pipeline()


@pytest.mark.parametrize(
    ("function", "cause"),
    [("crash", "ended its process with status 7"), ("hang", "timed out after 0.3 s")],
)
def test_a_crash_or_hang_fails_one_row(pipeline, function, cause):
    step = pipeline.call(function, keep_going=True)
    rows = pipeline.run(pipeline.source(5), step, timeout=0.3)
    assert [(row["n"], "done" in row) for row in rows] == [(n, n != 2) for n in range(5)]
    [problem] = pipeline.summary.problems
    assert problem.endswith(f"call: /data/2: {cause}")


def test_a_failure_names_its_own_step_among_those_that_share_a_trip(pipeline, project):
    fine = pipeline.call("pid", arguments={"name": "a"})
    with pytest.raises(ScannerError, match="/data/2: ended its process") as raised:
        pipeline.run(pipeline.source(5), fine, pipeline.call("crash"), fine)
    lines = (project.folder / "p.yml").read_text().splitlines()
    line = next(number for number, text in enumerate(lines) if ":crash" in text)
    assert f"failed: {project.folder}/p.yml:{line}: call: " in str(raised.value)
    assert not (project.folder / "out.jsonl").exists()


def test_a_regex_that_never_ends_times_out(pipeline, project):
    project.write("listing.txt", "/" + "a" * 60 + "!")
    steps = {"text_file": {"path": "listing.txt"}}, {"regex": {"regex": "(a+)+$"}}
    with pytest.raises(ScannerError, match=r"regex: /a+!: timed out after 0.2 s"):
        pipeline.run(*steps, timeout=0.2)


def test_workers_share_the_rows_which_keep_their_order(pipeline, project):
    (folder := project.folder / "pids").mkdir()
    step = pipeline.call("meet", arguments={"folder": str(folder)}, parallel=True)
    rows = pipeline.run(pipeline.source(4500), step, workers=2, timeout=30)
    assert [row["n"] for row in rows] == list(range(4500))
    assert len({row["pid"] for row in rows} - {os.getpid()}) == 2


def test_a_function_with_state_sees_all_rows_in_order_even_when_slow(pipeline):
    rows = pipeline.run(pipeline.source(2500), pipeline.call("count"), workers=4)
    assert [row["place"] for row in rows] == list(range(2500))


def test_a_single_crash_is_retried_unless_it_loses_a_functions_state(pipeline, project):
    def step(mark, **options):
        return pipeline.call(
            "crash_once", arguments={"mark": str(project.folder / mark)}, **options
        )

    assert len(pipeline.run(pipeline.source(5), step("a", parallel=True))) == 5
    with pytest.raises(ScannerError, match="lost the state"):
        pipeline.run(pipeline.source(5), step("b"))


def test_consecutive_steps_share_a_worker(pipeline):
    steps = (pipeline.call("pid", arguments={"name": name}) for name in "ab")
    [row] = pipeline.run(pipeline.source(1), *steps)
    assert row["a"] == row["b"] != os.getpid()


def test_a_repeated_step_runs_again(pipeline):
    append = {"template": {"template": "${n}0", "output_key": "n"}}
    assert [row["n"] for row in pipeline.run(pipeline.source(2), append, append)] == ["000", "100"]


def test_a_function_takes_the_rows_of_earlier_jobs(pipeline):
    before = [{"three": [pipeline.source(3)]}, {"two": [pipeline.source(2)]}]
    reader = pipeline.call("both", tables={"first": "three", "second": "two"})
    step = pipeline.call("look_up", tables={"table": "three"})
    rows = pipeline.run(reader, step, before=before)
    assert [(row["n"], row["size"]) for row in rows] == [(n, 3) for n in (0, 1, 2, 0, 1)]
