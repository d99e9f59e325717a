"""What the benchmarks share: a work folder, peers' environments, and timing of whole processes."""

import compileall
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import scanner_core

WORK = Path(os.environ.get("SCANNER_BENCHMARKS", Path(tempfile.gettempdir(), "scanner-benchmarks")))
SCANNER = str(Path(sys.executable).with_name("scanner"))
PROGRAMS = Path(os.environ.get("SCANNER_PROGRAMS", "/var/tmp/scanner-programs"))
"""`nox -s services` installs the servers here."""
REPEATS = int(os.environ.get("SCANNER_BENCHMARK_REPEATS", 3))


@dataclass
class Timing:
    seconds: float
    megabytes: float
    """The peak resident memory of its largest process, or 0 for a request to a server."""

    def __str__(self):
        return f"{self.seconds:8.3f} s" + f" {self.megabytes:6.0f} MB" * bool(self.megabytes)


def folder(name):
    """Return an empty folder."""
    shutil.rmtree(WORK / name, ignore_errors=True)
    (WORK / name).mkdir(parents=True)
    return WORK / name


def prepared(name, make):
    """Return a folder that `make` has filled, in this run or an earlier one."""
    if not (done := WORK / f"{name}.done").exists():
        print(f"making {name}", file=sys.stderr)
        make(folder(name))
        done.touch()
    return WORK / name


def peer(name, *requirements, python=None):
    """Install a peer in an environment of its own, and return its `bin` folder. Needs uv."""

    def install(path):
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--python", python or sys.executable, path], check=True)
        command = [*uv, "pip", "install", "--compile-bytecode", "--python", path, *requirements]
        subprocess.run(command, check=True)

    return prepared(f"peer-{name}", install) / "bin"


def stac_generator(work, tree, methods):
    """Time its extraction methods on a tree. It writes `out.txt` in the work folder."""
    python = os.environ.get("SCANNER_PYTHON_312", "3.12")
    program = peer("stac-generator", "stac-generator==2.0.3", python=python) / "stac_generator"
    recipe = {"type": "item", "paths": [str(tree)], "extraction_methods": methods}
    (work / "recipes").mkdir()
    (work / "recipes/recipe.yml").write_text(json.dumps(recipe))
    config = {
        "generator": "item",
        "recipes_root": "recipes",
        "inputs": [{"name": "file_system", "conf": {"path": str(tree)}}],
        "outputs": [{"name": "text_file", "conf": {"filepath": "out.txt"}}],
        "failed_outputs": [{"name": "standard_out"}],
    }
    (work / "config.yml").write_text(json.dumps(config))
    return timed([program, "--conf", "config.yml"], cwd=work)


def timed(command, *, cwd=None, stdout=os.devnull, allowed=(0,)):
    """Time one whole process."""
    with open(stdout, "wb") as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), cwd=cwd, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in allowed:
            errors.seek(0)
            sys.exit(f"{command} gave {process.returncode}:\n{errors.read().decode()[-3000:]}")
    return Timing(seconds, usage.ru_maxrss / 1024)


def side_by_side(title, runs, repeats=REPEATS):
    """Call each named function in turn, several times, and print and give the median timings."""
    # An editable install may lack the bytecode that pip gives every peer.
    for name in ("core", "plugins", "contrib"):
        compileall.compile_dir(Path(scanner_core.__file__).parents[2] / name, quiet=2)
    timings = {name: [] for name in runs}
    for _ in range(repeats):
        for name, run in runs.items():
            os.sync()
            timings[name].append(run())
    print(f"\n{title}")
    medians = {}
    for name, each in timings.items():
        seconds = statistics.median(timing.seconds for timing in each)
        medians[name] = Timing(seconds, max(timing.megabytes for timing in each))
        print(f"  {name:44}{medians[name]}", flush=True)
    return medians


def verdict(label, value, *, least=None, most=None):
    """Print a figure beside its target."""
    met = (least is None or value >= least) and (most is None or value <= most)
    target = f"at least {least}" if least is not None else f"at most {most}"
    print(f"  {label}: {value:.2f} (target: {target}){'' if met else '  MISSED'}", flush=True)
