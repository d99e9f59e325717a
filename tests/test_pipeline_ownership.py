"""A pipeline replaces only the files that it wrote."""

import os
import shutil

import pytest

from scanner_core import ConfigError, run
from scanner_core.pipelines import run_pipeline


def jobs(path="report.csv"):
    return {"pipeline": [{"a": [{"file_system": {"path": "data"}}, {"csv": {"path": path}}]}]}


@pytest.fixture(autouse=True)
def workplace(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    project.write("data/obs.csv", "mine")


@pytest.fixture
def marks(project):
    try:
        os.setxattr(project.write("probe"), "user.probe", b"1")
    except (OSError, AttributeError):
        pytest.skip("the file system has no extended attributes")


@pytest.mark.parametrize("is_file", [True, False], ids=["file", "mapping"])
def test_another_file_is_replaced_only_with_take_over(project, is_file):
    report = project.write("report.csv", "mine")
    pipeline = project.write("p.yml", jobs()) if is_file else jobs()
    with pytest.raises(ConfigError, match=r"report.csv, which Scanner did not write.*--take-over"):
        run_pipeline(pipeline)
    assert report.read_text() == "mine"
    run_pipeline(pipeline, take_over=True)
    project.write("data/new.txt")
    run_pipeline(pipeline)
    assert "new.txt" in report.read_text()


@pytest.mark.parametrize("path", ["data/obs.csv", "link.csv", "p.yml", "scanner.db"])
def test_data_the_pipeline_and_a_catalog_are_never_replaced(project, path):
    run(project.configure())
    (project.folder / "link.csv").symlink_to("data/obs.csv")
    pipeline = project.write("p.yml", jobs(path))
    before = (project.folder / path).read_bytes()
    with pytest.raises(ConfigError, match="would overwrite"):
        run_pipeline(pipeline, take_over=True)
    assert (project.folder / path).read_bytes() == before


def test_the_refusal_comes_before_the_first_job(project):
    project.write("taken.csv", "mine")
    both = jobs()["pipeline"] + [{"b": [{"csv": {"input": "a", "path": "taken.csv"}}]}]
    project.write("p.yml", {"pipeline": both})
    assert "taken.csv" in project.scanner("run", "p.yml", status=2).stderr
    assert not (project.folder / "report.csv").exists()
    assert run_pipeline("p.yml", jobs=["a"]).jobs[0].rows == 1


def test_another_pipelines_file_is_refused(project):
    run_pipeline(project.write("p.yml", jobs()))
    for other in (project.write("q.yml", jobs()), jobs()):
        with pytest.raises(ConfigError, match="would overwrite"):
            run_pipeline(other)


def test_a_copied_folder_keeps_its_ownership_by_the_list(project, tmp_path_factory):
    run_pipeline(project.write("p.yml", jobs()))
    copy = tmp_path_factory.mktemp("copy") / "work"
    shutil.copytree(project.folder, copy, copy_function=shutil.copyfile)  # Marks are not copied.
    assert run_pipeline(copy / "p.yml").jobs[0].written == [str(copy / "report.csv")]


def test_deleting_the_cache_folder_leaves_the_marks(project, marks):
    run_pipeline(project.write("p.yml", jobs()))
    shutil.rmtree(project.folder / ".p.yml.cache")
    assert run_pipeline("p.yml").jobs[0].written


def test_a_pipeline_file_may_be_in_a_read_only_folder(project, marks):
    pipeline = jobs("../report.csv")
    pipeline["pipeline"][0]["a"][0]["file_system"]["path"] = "../data"
    path = project.write("etc/p.yml", pipeline)
    path.parent.chmod(0o555)
    if os.access(path.parent, os.W_OK):
        pytest.skip("this user can write anywhere")
    assert [run_pipeline(path).jobs[0].rows for _ in range(2)] == [1, 1]
    path.parent.chmod(0o755)


@pytest.mark.parametrize("kind", ["output", "row_step"])
def test_a_streaming_step_owns_the_files_that_it_names(project, kind):
    source = f"""
        from pathlib import Path
        from scanner_core.pipelines import RowStep, Streams

        @attrs.frozen
        class Tally({"Output, Streams" if kind == "output" else "RowStep"}):
            path: Path = option("The file.")

            def destination(self): return str(self.path)
            def write(self, feed): raise NotImplementedError
            def paths(self): return [self.path]

            def stream(self, rows, context):
                self.path.write_text(str(sum(1 for _ in rows)))
                return rows
    """
    project.install(source, **{f"{kind}s": {"tally": "Tally"}})
    project.write("taken.txt", "mine")
    for path, status in (("taken.txt", 2), ("n.txt", 0), ("n.txt", 0)):
        steps = [{"file_system": {"path": "data"}}, {"tally": {"path": path}}]
        project.write("p.yml", {"pipeline": [{"a": steps}]})
        project.scanner("run", "p.yml", status=status)
    assert [(project.folder / name).read_text() for name in ("taken.txt", "n.txt")] == ["mine", "1"]
