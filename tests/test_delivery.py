import json

import pytest

MIRROR = """
    import json
    from pathlib import Path

    @attrs.frozen
    class Mirror(Output):
        '''Applies each change to a file. The environment makes it fail or refuse.'''

        path: Path = option("The file.")

        @hookimpl
        def destination(self):
            return str(self.path)

        @hookimpl
        def write(self, feed):
            if not self.path.exists():
                feed.restart()
                self.path.write_text('{"held": {}}')
            held, sent = json.loads(self.path.read_text())["held"], []
            self.path.write_text(json.dumps({"held": held, "sent": sent}))
            for number, batch in enumerate(feed.changes()):
                refused = {r.id: "no" for r in batch.records if r.id == os.environ.get("REFUSE")}
                for record in (r for r in batch.records if r.id not in refused):
                    sent.append(record.id)
                    if batch.deleted:
                        was = held.pop(record.id, record.body)
                        assert was.get("collection_id") == record.body.get("collection_id")
                    else:
                        held[record.id] = record.body
                self.path.write_text(json.dumps({"held": held, "sent": sent}))
                if str(number) == os.environ.get("FAIL_AT"):
                    raise ScannerError("the reply was lost")
                feed.confirm(batch, refused)
"""
WORKFLOW = {
    "facets": {
        "extraction_methods": [{"name": "regex", "inputs": {"regex": r"/(?P<set>[a-z])\d$"}}],
        "aggregation_facets": ["set"],
    }
}
OUTPUT = {"name": "mirror", "path": "mirror.json"}


@pytest.fixture
def project(project):
    project.install(MIRROR, outputs={"mirror": "Mirror"})
    project.configure(WORKFLOW, outputs=[OUTPUT], workers=1)
    for name in ("a1", "a2", "b1", "c1"):
        project.write(f"data/{name}")
    return project


def mirror(project):
    return json.loads((project.folder / "mirror.json").read_text())


def assert_in_step(project):
    records = [project.records(namespace) for namespace in ("assets", "items", "collections")]
    assert mirror(project)["held"] == records[0] | records[1] | records[2]


def run_with(project, **faults):
    project.environment |= faults
    said = project.scanner("run", "scanner.yml", status=1).stderr
    project.environment |= dict.fromkeys(faults, "")
    return said


@pytest.mark.parametrize("batch", range(5))
def test_wherever_a_delivery_breaks_off_the_next_one_catches_up(project, batch):
    project.run()
    (project.folder / "data/b1").unlink()
    project.write("data/d1"), project.write("data/e1")
    assert "the reply was lost" in run_with(project, FAIL_AT=str(batch))
    (project.folder / "data/d1").unlink()
    project.write("data/b1")
    project.run()
    assert_in_step(project)


def test_an_output_that_was_left_out_for_some_runs_misses_no_deletion(project):
    project.run()
    project.configure(WORKFLOW, outputs=[{"name": "json_lines", "path": "other.jsonl"}])
    (project.folder / "data/b1").unlink()
    project.run()
    project.configure(WORKFLOW, outputs=[OUTPUT])
    project.run()
    assert_in_step(project)
    project.run()
    assert mirror(project)["sent"] == []


def test_a_refused_deletion_is_listed_and_alone_sent_again(project):
    project.run()
    (project.folder / "data/b1").unlink()
    assert "refused 1 record;" in run_with(project, REFUSE="main.b")
    assert [(each.uri, each.reason) for each in project.failures()] == [("main.b", "no")]
    project.run()
    assert (mirror(project)["sent"], project.failures()) == (["main.b"], [])
    assert_in_step(project)


def test_a_destination_that_lost_its_records_gets_them_all_again(project):
    project.run()
    (project.folder / "mirror.json").unlink()
    project.run()
    assert_in_step(project)


LIVE = """
    @attrs.frozen
    class Live(Input):
        is_live = True

        @hookimpl
        def location(self):
            return "live"

        @hookimpl
        def list(self, part):
            for name in "ab":
                yield Entry(f"/live/{name}")
                time.sleep(0.6)
                yield Checkpoint()
"""


def test_a_live_run_prints_each_record_once(project):
    project.install(LIVE, inputs={"live": "Live"})
    outputs = [{"name": "standard_out", "namespace": "assets"}]
    project.write("scanner.yml", {"inputs": [{"name": "live"}], "outputs": outputs})
    lines = project.scanner("run", "scanner.yml").stdout.splitlines()
    assert [json.loads(line)["body"]["filename"] for line in lines] == ["a", "b"]


@pytest.mark.parametrize("how", ["deleted", "left the config"])
def test_a_sidecars_deletion_names_the_collection_that_it_was_published_in(project, how):
    name = "more/tas_Amon_M_historical_r1i1p1f1_gn_185001-185012.nc"
    listing = project.write("list.txt", f"/{name}\n/{name}.md5\n")
    source = {"name": "text_file", "path": "list.txt", "workflow": "default"}
    project.configure(source=source, outputs=[OUTPUT], workers=1)
    project.run()
    assert {each["collection_id"] for each in project.records("assets").values()} == {"cmip6"}
    if how == "deleted":
        listing.write_text(f"/{name}\n")
    else:
        project.configure(outputs=[OUTPUT], workers=1)
    project.run()
    assert ".md5" not in str(mirror(project)["held"])
