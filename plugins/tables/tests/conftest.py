import json

import pytest

from scanner_core.pipelines import run_pipeline


@pytest.fixture
def rows_of(project):
    """Run steps on a table, and return the rows. A table is CSV text, or a list of dicts."""

    def reader(name, table, **options):
        if isinstance(table, list):
            project.write(name, "".join(json.dumps(row) + "\n" for row in table))
            return {"read_json_lines": {"path": name}}
        project.write(name, table)
        return {"read_csv": {"path": name, **options}}

    def run(table, *steps, other=None, name="main[1]*.txt", **options):
        jobs = [] if other is None else [{"other": [reader("other.txt", other)]}]
        main = [reader(name, table, **options), *steps, {"json_lines": {"path": "out.jsonl"}}]
        run_pipeline(project.write("p.yml", {"pipeline": [*jobs, {"main": main}]}))
        lines = (project.folder / "out.jsonl").read_bytes().splitlines()
        return [json.loads(line)["body"] for line in lines]

    return run
