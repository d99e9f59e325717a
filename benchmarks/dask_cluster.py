"""20,000 NetCDF files with two local workers, and with two on Dask."""

import hashlib
import json
import subprocess

from harness import SCANNER, folder, prepared, side_by_side, verdict
from scale_setup import netcdf_bytes, servers_of
from trees import first_run

COUNT = 20_000


def make(root):
    data = netcdf_bytes(root / "sample.nc", 2, 8)
    for number in range(COUNT):
        (place := root / str(number // 100)).mkdir(exist_ok=True)
        (place / f"{number}.nc").write_bytes(data)


def run(tree, executor, exports):
    source = {"name": "file_system", "path": str(tree), "workflow": "default"}
    config = {"inputs": [source], "catalog": "out/catalog.db", "executor": executor, "workers": 2}
    (path := folder("dask-run") / "config.yml").write_text(json.dumps(config))
    timing = first_run(path, added=COUNT, opened=COUNT, failed=0)
    command = [SCANNER, "export", "--catalog", path.parent / "out/catalog.db", "--namespace"]
    text = b"".join(
        subprocess.check_output([*command, n]) for n in ("assets", "items", "collections")
    )
    exports.add(hashlib.sha256(text).digest())
    assert len(exports) == 1, "the exports differ"
    return timing


if __name__ == "__main__":
    tree, exports = prepared("dask-netcdf", make), set()
    with servers_of("dask").dask_cluster(folder("dask-cluster")) as cluster:
        cluster.add_workers({}, {})
        running = {"name": "dask", "address": cluster.address}
        local, joined, started = side_by_side(
            f"{COUNT:,} NetCDF files, two workers",
            {
                "local": lambda: run(tree, "local", exports),
                "dask, on a running cluster": lambda: run(tree, running, exports),
                "dask, starting its own cluster": lambda: run(tree, "dask", exports),
            },
        ).values()
    verdict("running cluster, times the local time", joined.seconds / local.seconds, most=1.5)
    verdict("own cluster, times the local time", started.seconds / local.seconds, most=1.5)
