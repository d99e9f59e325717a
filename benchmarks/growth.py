"""Time and memory from 100,000 to 1,000,000 files, in three shapes."""

from functools import partial

from harness import side_by_side, verdict
from trees import ITEM, cmip6_tree, first_run, write_config

if __name__ == "__main__":
    for shape, per_folder, item in (
        ("ten to a folder and item", 10, ITEM),
        ("all in one item", 10, ["mip_era"]),
        ("all in one folder and item", None, ITEM),
    ):
        runs = {}
        for count in (100_000, 1_000_000):
            config = write_config(cmip6_tree(count, per_folder or count), f"growth-{count}", item)
            runs[f"{count:,} files"] = partial(first_run, config, added=count)
        small, large = side_by_side(f"First run, {shape}", runs).values()
        verdict("times as long", large.seconds / small.seconds, most=12)
        verdict("largest process, MB", large.megabytes, most=300)
