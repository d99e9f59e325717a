"""Trees of empty files with CMIP6 names, and the config that catalogues them."""

import json
import shutil

from harness import SCANNER, folder, prepared, timed

FOLDERS = (
    r"/(?P<mip_era>CMIP6)/(?P<activity_id>[^/]+)/(?P<institution_id>[^/]+)/(?P<source_id>[^/]+)"
    r"/(?P<experiment_id>[^/]+)/(?P<member_id>[^/]+)/(?P<table_id>[^/]+)/(?P<variable_id>[^/]+)"
    r"/(?P<grid_label>[^/]+)/v(?P<version>\d+)/"
)
DATES = r"_(?P<start_datetime>\d+)-(?P<end_datetime>\d+)\.nc$"
ITEM = ["source_id", "experiment_id", "member_id", "table_id", "variable_id", "version"]
_TO_DATES = {"date_keys": ["start_datetime", "end_datetime"], "format": "%Y%m"}
STEPS = [
    {"name": "regex", "inputs": {"regex": FOLDERS}},
    {
        "name": "regex",
        "inputs": {"regex": DATES},
        "post_processors": [{"name": "isodate_processor", "inputs": _TO_DATES}],
    },
]
FACETS = {"extraction_methods": STEPS, "aggregation_facets": ITEM}
VARIABLES = ["tas", "pr", "psl", "uas", "vas", "huss", "rlds", "rsds", "clt", "hfls"]


def cmip6_names(count, per_folder=10):
    for number in range(count // per_folder):
        variable, member = VARIABLES[number % 10], f"r{number // 10 % 10 + 1}i1p1f1"
        experiment, model = f"ssp{number // 100 % 10}45", f"ESM{number // 1000}-LL"
        place = f"CMIP6/ScenarioMIP/MOHC/{model}/{experiment}/{member}/Amon/{variable}/gn/v20190507"
        for n in range(per_folder):
            year, run = 1850 + n % 250, f"r{n // 250 + 1}i1p1f1" if per_folder > 250 else member
            yield f"{place}/{variable}_Amon_{model}_{experiment}_{run}_gn_{year}01-{year}12.nc"


def cmip6_tree(count, per_folder=10):
    def make(root):
        for number, name in enumerate(cmip6_names(count, per_folder)):
            if number % per_folder == 0:
                (root / name).parent.mkdir(parents=True)
            (root / name).touch()

    return prepared(f"tree-{count}-{per_folder}", make)


def write_config(tree, name, item=ITEM):
    config = {
        "workflows": {"cmip": {"facets": FACETS | {"aggregation_facets": item}}},
        "inputs": [{"name": "file_system", "path": str(tree), "workflow": "cmip"}],
        "outputs": [{"name": "json_lines", "namespace": "assets", "path": "out/assets.jsonl"}],
        "catalog": "out/catalog.db",
    }
    (path := folder(name) / "config.yml").write_text(json.dumps(config))
    return path


def run(config, **expected):
    """Time `scanner run`, and check its counts."""
    summary = config.with_name("summary.json")
    timing = timed([SCANNER, "run", config, "--summary", summary])
    counts = json.loads(summary.read_text())
    assert {name: counts[name] for name in expected} == expected, counts
    return timing


def first_run(config, **expected):
    shutil.rmtree(config.with_name("out"), ignore_errors=True)
    return run(config, **expected)
