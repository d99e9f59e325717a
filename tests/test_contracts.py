"""Every installed plugin of this repository keeps the contract of its kind."""

import json
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from scanner_core import run
from scanner_core.engine import registry
from scanner_core.engine.workflow.versions import declared_version
from scanner_core.engine.yaml_config.nodes import Node
from scanner_core.engine.yaml_config.structure import structure
from scanner_core.testing import SAMPLE_FILES, check_class, check_contract

CHECKOUT = Path(__file__).parents[1]
PACKAGES = [*CHECKOUT.glob("plugins/*/pyproject.toml"), *CHECKOUT.glob("contrib/*/pyproject.toml")]
OURS = {
    tomllib.loads(file.read_text())["project"]["name"]
    for file in (CHECKOUT / "pyproject.toml", *PACKAGES)
}
PLUGINS = [
    f"{kind}:{name}"
    for kind in registry.SPECS
    for name, points in registry.installed_plugins(kind).items()
    if points[0].dist.name in OURS
]
LISTENERS = [
    f"listener:{name}"
    for name, points in registry.installed_plugins("listener").items()
    if points[0].dist.name in OURS
]

# The options of those that need some. Paths start in a folder that `workplace` fills.
OPTIONS = {
    "input:call": {"function": "rows:read", "folder": "."},
    "input:catalog": {"path": "made.db"},
    "input:content_store": {"path": "files", "listing": "sha1s.txt"},
    "input:file_system": {"path": "files"},
    "input:git": {"path": "files"},
    "input:intake_esm": {"path": "esm.json"},
    "input:read_csv": {"path": "rows.csv"},
    "input:read_json_lines": {"path": "rows.jsonl"},
    "input:text_file": {"path": "listing.txt"},
    "extraction_method:call": {"function": "rows:measure", "folder": "."},
    "extraction_method:facet_map": {"term_map": {"year": "season"}},
    "extraction_method:filter": {"where": "size > 0"},
    "extraction_method:footprint": {"facet": "outline", "order": "lat_lon"},
    "extraction_method:isodate_processor": {"date_keys": "year"},
    "extraction_method:json_extract": {"extraction_keys": "title"},
    "extraction_method:path_regex": {"regex": "txt$"},
    "extraction_method:pick": {"facet": "vertical", "fields": {"top": "max"}},
    "extraction_method:regex": {"regex": r"(?P<day>\d{8})"},
    "extraction_method:remove": {"keys": "year"},
    "extraction_method:replace": {"regex": ".*/", "output_key": "name"},
    "extraction_method:select": {"columns": "year"},
    "extraction_method:stac_bbox": {"key_list": ["edge"] * 4},
    "extraction_method:string_join": {"key_list": ["year", "edge"], "output_key": "both"},
    "extraction_method:template": {"template": "$year $tags", "output_key": "title"},
    "extraction_method:xml_extract": {"extraction_keys": {"name": "title", "key": "title"}},
    "output:csv": {"path": "out.csv"},
    "output:cyclonedx": {"path": "out"},
    "output:intake_esm": {"path": "out.json", "format": "netcdf", "variable_facet": "folder"},
    "output:json_lines": {"path": "out.jsonl"},
    "output:stac": {"path": "out"},
    "output:stac_geoparquet": {"path": "out.parquet"},
}
# Readers of a format are tried on real files.
REAL_FILES = {
    "badc_csv": "*.csv",
    "grib": "*.gr*b*",
    "hdf4": "*.hdf",
    "header_extract": "*.nc",
    "iso19115": "*.xml",
    "landsat_mtl": "*_MTL.*",
    "nasa_ames": "*.na",
    "netcdf": "*.nc",
    "raster": "*.tif",
    "safe_manifest": "*.safe",
}
# Their own packages' tests run these: the first against a server, the others in pipelines.
NEED_A_SERVER = {"elasticsearch", "opensearch", "stac_api", "object_store", "rabbitmq", "rabbit_mq"}
NEED_A_SERVER |= {"thredds"}
NEED_A_PIPELINE = {"scan", "group", "join", "sort", "derive", "explode", "limit", "union"}
ARCHIVE_FORMATS = {"email", "tar", "zip"}  # See test_archives.py.
NOT_ALONE = {*ARCHIVE_FORMATS, *REAL_FILES, *NEED_A_SERVER, *NEED_A_PIPELINE, "dask", "vector"}

FACETS = {"facets": {"defaults": {"year": "2005", "edge": "1", "tags": ["a", "b"]}}}
FILES = {**SAMPLE_FILES, "a/page.xml": "<page><title>Rain</title></page>"}


@pytest.fixture
def workplace(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    file = project.write("files/a/one.txt", "1")
    project.write("listing.txt", f"{file}\n")
    project.write("sha1s.txt", project.write(f"files/{'a' * 40}", "1").name)
    project.write("rows.csv", f"location,year\n{file},2005\n")
    project.write("rows.jsonl", json.dumps({"location": str(file), "year": 2005}))
    esm = {"catalog_file": "rows.csv", "assets": {"column_name": "location", "format": "netcdf"}}
    project.write("esm.json", json.dumps(esm | {"esmcat_version": "0.1.0", "attributes": []}))
    project.write(
        "rows.py",
        "def read(): return [{'location': '/a'}]\ndef measure(row): return {'n': len(row)}\n",
    )
    return project


def make(plugin):
    return structure(Node.of(OPTIONS.get(plugin, {})), registry.load_plugin(*plugin.split(":")))


@pytest.mark.parametrize("plugin", PLUGINS)
def test_its_class_has_sound_hooks_help_and_options(plugin):
    check_class(registry.load_plugin(*plugin.split(":")))


@pytest.mark.parametrize("plugin", [*PLUGINS, *LISTENERS])
def test_it_declares_its_versions(plugin):
    loaded = registry.load_plugin(*plugin.split(":"))
    # What the API's base classes set is a default, not a declaration.
    own = [
        vars(each)
        for each in getattr(loaded, "__mro__", [loaded])
        if not getattr(each, "__module__", "").startswith("scanner_core.api")
    ]
    assert any("hooks_version" in each for each in own)
    assert type(declared_version(loaded)) is int


@pytest.mark.parametrize("file", sorted(PACKAGES), ids=lambda f: f.parent.name)
def test_a_package_pins_the_cores_version_range(file):
    needed = tomllib.loads(file.read_text())["project"]["dependencies"]
    assert any(re.fullmatch(r"scanner-core>=[^,]+,<.+", each) for each in needed)


@pytest.mark.parametrize("plugin", [p for p in PLUGINS if p.split(":")[1] not in NOT_ALONE])
def test_it_keeps_the_contract_on_sample_files(workplace, plugin):
    program = {"input:git": "git", "indexer:ctags": "ctags"}.get(plugin)
    if program and not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    if plugin == "input:git":
        git = ["git", "-C", "files", "-c", "user.name=a", "-c", "user.email=a@example.org"]
        for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Start"]):
            subprocess.run([*git, *arguments], check=True)
    elif plugin == "input:catalog":
        run(workplace.configure(source={"path": "files"}, catalog="made.db"))
    is_method = plugin.startswith("extraction_method")
    check_contract(make(plugin), FILES, workflow=FACETS if is_method else None)


@pytest.mark.realdata
@pytest.mark.parametrize("plugin", [p for p in PLUGINS if p.split(":")[1] in REAL_FILES])
def test_a_reader_keeps_the_contract_on_real_files(real_data, plugin):
    found = sorted(real_data.rglob(REAL_FILES[plugin.split(":")[1]]))[:4]
    assert found
    check_contract(make(plugin), {f"{n}/{f.name}": f.read_bytes() for n, f in enumerate(found)})
