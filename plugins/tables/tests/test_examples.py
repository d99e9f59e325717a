"""The example and the manual's first pipeline, against values worked out without Scanner."""

import csv
import re
import shutil
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[3]
EXAMPLES = ROOT / "examples"


def table(path):
    return list(csv.reader(path.read_text().splitlines()))


def test_the_example_reports_holdings_and_gaps(project):
    crews = {flight: crew for flight, crew, _ in table(EXAMPLES / "pipeline/crew.csv")}
    groups, gaps = defaultdict(list), []
    for file in sorted(EXAMPLES.glob("archive/*/*/*")):
        year, flight, size = file.parts[-3], file.parts[-2][:4], len(file.read_bytes())
        if flight in crews:
            groups[year, crews[flight]].append((flight, size))
        else:
            gaps.append([flight, file.name, str(size)])
    report = [
        [*key, *map(str, (len(files), sum(size for _, size in files), len(dict(files))))]
        for key, files in groups.items()
    ]
    assert report[0][:2] == ["2005", "007"]
    assert gaps

    shutil.copytree(EXAMPLES, project.folder / "examples")  # A run writes beside its pipeline.
    project.scanner("run", "examples/pipeline/pipeline.yml", "--set", f"out={project.folder}")
    header = ["year", "crew", "files", "bytes", "flights"]
    assert table(project.folder / "report.csv") == [header, *report]
    assert table(project.folder / "gaps.csv") == [["flight", "filename", "size"], *gaps]


def test_the_manuals_first_pipeline_runs_as_written(project):
    manual = (ROOT / "docs/pipelines.md").read_text()
    project.write("p.yml", re.search(r"```yaml\n(.*?)```", manual, re.DOTALL)[1])
    project.write("tables/crew.csv", "flight,crew\nb001,1\nb002,2\nb003,3\n")
    for name, size in {
        "2004/b001/a": 1,
        "2005/b002/a": 2,
        "2005/b003/a": 4,
        "2006/b004/a": 8,
    }.items():
        project.write(f"data/{name}", "x" * size)
    project.scanner("run", "p.yml", "--set", "archive=data")
    assert table(project.folder / "report.csv") == [
        ["year", "files", "sum_size"],
        ["2005", "2", "6"],
    ]
