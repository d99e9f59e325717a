"""The same work through the command line and the Python API, on a tiny tree and a large one."""

import shutil
import sys
from functools import partial

from harness import SCANNER, side_by_side, timed
from trees import cmip6_tree, first_run, write_config

RUN = "import sys, scanner_core as s; assert s.run(sys.argv[1]).added == {count}"
RERUN = (
    "import sys, scanner_core as s; assert s.rerun(sys.argv[1], 'cmip', 'index').seen == {count}"
)
READ = (
    "import sys, scanner_core as s; catalog = s.Catalog(s.load_config(sys.argv[1]).catalog); "
    "assert sum('location' in each.body for each in catalog.records('assets')) == {count}"
)


def compare(count):
    tree = cmip6_tree(count)
    config = write_config(tree, "interfaces")
    out = config.with_name("out")

    def python(code):
        return timed([sys.executable, "-c", code.format(count=count), config])

    def command(*arguments):
        return partial(timed, [SCANNER, *arguments])

    def anew(run):
        shutil.rmtree(out, ignore_errors=True)
        return run()

    side_by_side(
        f"{count:,} files",
        {
            "scanner run": partial(first_run, config, added=count),
            "scanner_core.run": partial(anew, partial(python, RUN)),
            "scanner rerun --from index": command("rerun", config, "cmip", "--from", "index"),
            "scanner_core.rerun": partial(python, RERUN),
            "scanner export": command("export", config, "--namespace", "assets"),
            "Catalog.records, decoded": partial(python, READ),
            "scanner status": command("status", config),
            "scanner init": command("init", tree),
        },
    )


if __name__ == "__main__":
    compare(100)
    compare(100_000)
