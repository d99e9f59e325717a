"""Read, filter, join and group over 1,000,000 rows beside pandas; then memory at ten times that."""

import csv
import math
import random

from harness import SCANNER, folder, peer, prepared, side_by_side, timed, verdict

FLIGHTS = 5000

PIPELINE = """
pipeline:
  - files:
      - read_csv: {path: "${env.tables}/files.csv"}
      - filter: {where: "year >= 2005"}
  - crew:
      - read_csv: {path: "${env.tables}/crew.csv"}
  - report:
      - join: {input: files, with: crew, by: [flight]}
      - group: {by: [year, base], count: files, sum: [size], mean: [altitude]}
      - csv: {path: report.csv}
"""
PANDAS = """
import sys
import pandas as pd
files = pd.read_csv(f"{sys.argv[1]}/files.csv")
crew = pd.read_csv(f"{sys.argv[1]}/crew.csv")
joined = files[files.year >= 2005].merge(crew, on="flight")
joined.groupby(["year", "base"]).agg(
    files=("size", "size"), sum_size=("size", "sum"), mean_altitude=("altitude", "mean")
).to_csv("report.csv")
"""


def tables(count):
    """Return a folder with the two tables, and the report as plain Python works it out."""

    def make(path):
        pick = random.Random(1)
        # A tenth of the flights have no crew.
        bases = {f"b{n:04}": f"base{n % 7}" for n in range(FLIGHTS) if n % 10}
        (path / "crew.csv").write_text(
            "flight,base\n" + "".join(f"{flight},{base}\n" for flight, base in bases.items())
        )
        groups = {}
        with open(path / "files.csv", "w") as file:
            file.write("name,flight,year,size,altitude\n")
            for n in range(count):
                bits = pick.getrandbits(96)
                flight, year = f"b{bits % FLIGHTS:04}", 2000 + (bits >> 20) % 20
                size, altitude = (bits >> 40) % 10**9, (bits >> 72) % 120_000 / 10
                file.write(f"core_{n:08}.nc,{flight},{year},{size},{altitude}\n")
                if year >= 2005 and flight in bases:
                    totals = groups.setdefault((year, bases[flight]), [0, 0, 0])
                    totals[:] = totals[0] + 1, totals[1] + size, totals[2] + altitude
        with open(path / "expected.csv", "w", newline="") as file:
            rows = [(*key, n, size, high / n) for key, (n, size, high) in sorted(groups.items())]
            header = "year", "base", "files", "sum_size", "mean_altitude"
            csv.writer(file).writerows([header, *rows])

    return prepared(f"pipeline-tables-{count}", make)


def checked(command, data):
    work = folder("pipeline")
    (work / "pipeline.yml").write_text(PIPELINE)
    (work / "report.py").write_text(PANDAS)
    timing = timed(command, cwd=work)
    found, expected = (
        list(csv.reader(path.read_text().splitlines()))
        for path in (work / "report.csv", data / "expected.csv")
    )
    assert [row[:-1] for row in found] == [row[:-1] for row in expected]
    for ours, right in zip(found[1:], expected[1:], strict=True):
        assert math.isclose(float(ours[-1]), float(right[-1]))
    return timing


def compare(count, python):
    data = tables(count)
    scanner = [SCANNER, "run", "pipeline.yml", "--set", f"tables={data}"]
    return side_by_side(
        f"Read, filter, join and group, {count:,} rows",
        {
            "scanner run": lambda: checked(scanner, data),
            "pandas": lambda: checked([python, "report.py", data], data),
        },
    ).values()


if __name__ == "__main__":
    python = peer("pandas", "pandas>=3,<4", "pyarrow") / "python"
    compare(1000, python)
    ours, theirs = compare(1_000_000, python)
    verdict("time, over that of pandas", ours.seconds / theirs.seconds, most=2)
    larger, _ = compare(10_000_000, python)
    verdict(
        "memory at ten times the rows, over before", larger.megabytes / ours.megabytes, most=1.5
    )
