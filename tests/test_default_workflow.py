import subprocess
import sys
import zipfile

CORE_ALONE = """
import sys
from importlib import metadata

everything = metadata.distributions
metadata.distributions = lambda **options: (
    each for each in everything(**options) if not each.name.startswith("scanner-plugin-")
)
from scanner_core.cli.main import main

main()
"""


def test_other_files_are_assets_with_size_and_media_type(project):
    files = {
        "README": "application/octet-stream",
        "notes.TXT": "text/plain",
        "table.csv": "text/csv",
        "pom.xml": "application/xml",
        "ab970405.png": "image/png",
    }
    for name in (*files, ".hidden", ".git/config"):
        project.write(f"data/{name}", b"<\xff,a")
    assert project.summary("scan", "data")["failed"] == 0
    found = {
        name: (b["size"], b["properties"]["media_type"]) for name, b in project.assets().items()
    }
    assert found == {name: (4, kind) for name, kind in files.items()}


def test_the_summary_counts_files_that_a_missing_plugin_could_read(project):
    for name in ("a.nc", "tas_Amon_M_historical_r1i1p1f1_gn_1850.nc", "b.TIF", "c.grib2", "d.txt"):
        project.write(f"data/{name}")
    for _ in range(2):
        command = [sys.executable, "-c", CORE_ALONE, "scan", "-q", "data"]
        done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        hints = [line for line in done.stderr.splitlines() if "could be read" in line]
        assert [(line.split(".")[0], "pip install" in line) for line in hints] == [
            ("2 files could be read by netcdf", True),
            ("1 file could be read by raster", True),
            ("1 file could be read by grib", True),
        ]


def test_an_installed_preset_claims_its_files(project):
    preset = project.write("logs.yml", {"claims": r"\.log$", "overrides": {"kind": "log"}})
    project.install(f"LOGS = {str(preset)!r}", workflows={"logs": "LOGS"})
    project.write("data/a.log")
    project.write("data/b.txt")
    project.scanner("scan", "data")
    kinds = {name: body["properties"].get("kind") for name, body in project.assets().items()}
    assert kinds == {"a.log": "log", "b.txt": None}


def test_a_path_that_does_not_exist_is_a_usage_error(project):
    assert (
        "there is no file or folder nowhere" in project.scanner("scan", "nowhere", status=2).stderr
    )
    assert not project.catalog.exists()


def test_status_shows_only_the_presets_in_use(project):
    project.write("data/a.txt")
    project.scanner("scan", "data")
    table = project.scanner("status").stdout
    assert "default" in table
    assert "cordex" not in table


def test_an_expanded_archive_is_not_unrecognised(project):
    with zipfile.ZipFile(project.write("data/a.zip"), "w") as archive:
        archive.writestr("b.xyz", "")
    assert project.summary("scan", "data", "--expand")["unrecognised"] == {".xyz": 1}


def test_the_files_of_a_preset_that_is_named_do_not_lack_a_description(project):
    project.write("data/a.txt", "text")
    assert project.summary("scan", "data", "--workflow", "documents")["unsorted"] == 0
