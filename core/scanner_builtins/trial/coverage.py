"""Why descriptions do not reach the assets that they were written for."""

from collections.abc import Iterator
from os.path import commonprefix

from scanner_core import Config, without_credentials


def uncovered_notes(config: Config) -> Iterator[str]:
    """Name the descriptions that can apply to nothing, and the trees that none reaches."""
    named = [source.planner.workflow for source in config.sources]
    for each in config.descriptions:
        if not (each.datasets or any(each is other for other in named)):
            yield (
                f"the workflow '{each.name}' applies to nothing: "
                "it has no datasets, and no source names it"
            )
    placed = [each for each in config.descriptions if each.datasets]
    for source in (each for each in config.sources if placed and not each.planner.workflow):
        for root in source.roots:
            if not any(each.meets(root) for each in placed):
                yield f"no description covers the source {root}. {nearest_dataset(config, root)}"
                return  # One is enough to show the slip, and there may be thousands.


def nearest_dataset(config: Config, uri: str) -> str:
    """Return a sentence on the dataset that comes closest to holding a URI, if there is any."""
    pairs = [(dataset, each.name) for each in config.descriptions for dataset in each.datasets]
    if not pairs:
        return ""
    # By characters, since a misspelt folder shares a part of its name.
    dataset, name = max(pairs, key=lambda pair: len(commonprefix([pair[0], uri])))  # noqa: RUF071
    return f"The nearest dataset is {without_credentials(dataset)}, of '{name}'."
