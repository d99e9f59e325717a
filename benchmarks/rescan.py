"""A rescan of 100,000 files, beside `find`."""

import os
import random

from harness import side_by_side, timed, verdict
from trees import cmip6_tree, first_run, run, write_config

COUNT = 100_000

if __name__ == "__main__":
    tree = cmip6_tree(COUNT)
    config = write_config(tree, "rescan")
    first_run(config)
    files = sorted(os.path.join(at, name) for at, _, names in os.walk(tree) for name in names)
    chance = random.Random(0)

    def changed():
        for path in chance.sample(files, COUNT // 100):
            os.utime(path, (when := chance.randrange(10**9), when))
        return run(config, changed=COUNT // 100)

    find, same, few = side_by_side(
        f"Rescan, {COUNT:,} files",
        {
            "find": lambda: timed(["find", tree, "-type", "f", "-printf", r"%p %s %T@\n"]),
            "scanner run, nothing changed": lambda: run(config, unchanged=COUNT),
            "scanner run, 1% changed": changed,
        },
        repeats=7,
    ).values()
    verdict("nothing changed, times find", same.seconds / find.seconds, most=2.5)
    verdict("1% changed, times find", few.seconds / find.seconds, most=3.5)
