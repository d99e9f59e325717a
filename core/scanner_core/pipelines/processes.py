"""Steps as they are written, with each process replaced by its own steps."""

import re
from collections.abc import Iterator, Mapping

import attrs

from scanner_core.api.errors import nearest
from scanner_core.api.options import option
from scanner_core.engine.yaml_config.nodes import Node
from scanner_core.engine.yaml_config.structure import structure

MAX_STEPS = 500
MAX_NESTING = 20
MAX_TEXT = 100_000

_PARAMETER = re.compile(r"\$\{param\.(\w+)\}")


@attrs.frozen
class Process:
    steps: list[Node] = option("The steps, in which `${param.NAME}` stands for a parameter.")
    parameters: dict[str, Node] | list[str] = option(
        "Their names; or names with defaults, where ~ means none.", []
    )
    description: str = option("Free text.", "")

    def __attrs_post_init__(self) -> None:
        if not self.steps:
            raise ValueError("a process needs a step")
        if "input" in self.parameters:
            raise ValueError("`input` names the job that a step reads; rename the parameter")


@attrs.frozen
class Written:
    """One use of a plugin."""

    name: str
    node: Node
    """Holds the options."""
    within: tuple[str, ...]
    """The processes that it comes from, outermost first."""


def read_process(node: Node) -> Process:
    return structure(
        node.holding({"steps": node}) if isinstance(node.value, list) else node, Process
    )


def named(node: Node, what: str, example: str) -> tuple[str, Node]:
    """Return the one key of a list's member, and its value."""
    if isinstance(node.value, str):
        return node.value, attrs.evolve(node, value=None, key=node.value)
    if not isinstance(node.value, dict) or len(node.value) != 1:
        raise node.error(f"a {what} is one name with the rest below it, as in '- {example}'")
    return next(iter(node.mapping().items()))


def unfolded(
    steps: list[Node], processes: Mapping[str, Process], within: tuple[str, ...] = ()
) -> list[Written]:
    found: list[Written] = []
    for step in steps:
        name, node = named(step, "step", "sort: {by: [year]}")
        if name not in processes:
            found.append(Written(name, node, within))
        elif name in within:
            cycle = " -> ".join((*within[within.index(name) :], name))
            raise node.error(f"processes use each other in a cycle: {cycle}")
        elif len(within) >= MAX_NESTING:
            raise node.error(f"processes are nested past the limit of {MAX_NESTING}")
        else:
            given = node.mapping()
            source = given.pop("input", None)
            values = _arguments(processes[name], node, given)
            own = [_filled(each, values) for each in processes[name].steps]
            first, *rest = unfolded(own, processes, (*within, name))
            if source and source.value is not None:
                options = first.node.mapping() | {"input": source}
                first = attrs.evolve(first, node=first.node.holding(options))
            found += [first, *rest]
        if len(found) > MAX_STEPS:
            raise node.error(f"more than the limit of {MAX_STEPS} steps in one job")
    return found


def uses(name: str, processes: Mapping[str, Process]) -> Iterator[Written]:
    """Yield the steps of a process that no job may use, with a stand-in for each parameter."""
    values = {parameter: Node("") for parameter in processes[name].parameters}
    own = [_filled(each, values) for each in processes[name].steps]
    yield from unfolded(own, processes, (name,))


def _arguments(process: Process, node: Node, given: dict[str, Node]) -> dict[str, Node]:
    for key, value in given.items():
        if key not in process.parameters:
            raise value.error(f"unknown parameter. {nearest(key, process.parameters)}")
    values = (process.parameters if isinstance(process.parameters, dict) else {}) | given
    for key in process.parameters:
        if key not in values or values[key].value is None:
            raise node.error(f"the parameter '{key}' is missing")
    return values


def _filled(node: Node, values: Mapping[str, Node]) -> Node:
    if isinstance(node.value, dict):
        return node.holding({key: _filled(each, values) for key, each in node.value.items()})
    if isinstance(node.value, list):
        return node.holding([_filled(each, values) for each in node.value])
    if not isinstance(node.value, str):
        return node
    for name in _PARAMETER.findall(node.value):
        if name not in values:
            raise node.error(f"the process has no parameter '{name}'. {nearest(name, values)}")
        if _PARAMETER.fullmatch(node.value):
            return attrs.evolve(values[name], key=node.key)
        if not isinstance(values[name].value, str):
            raise node.error(f"the parameter '{name}' is not one value, so it cannot go in text")
    if len(text := _PARAMETER.sub(lambda found: values[found[1]].value, node.value)) > MAX_TEXT:
        raise node.error(f"longer than the limit of {MAX_TEXT:,} characters")
    return node.holding(text)
