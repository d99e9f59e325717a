"""Writes the hooks and option tables of the reference pages from the installed classes."""

import ast
import inspect
import re
import textwrap
import tomllib
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import scanner_core
from scanner_builtins.commands.option_tables import OPTION_COLUMNS, option_row, option_table
from scanner_core import registry
from scanner_core.api.plugin import Plugin

FOLDER = Path(__file__).parent
MARKER = "<!-- The rest is written by generate.py. -->\n"
TYPES = {
    "input": ("Entry", "Folder", "Part", "Unlisted", "Removed", "Checkpoint"),
    "extraction_method": ("Asset",),
    "indexer": ("Content",),
    "aggregator": ("Grouping",),
    "output": ("Feed", "Batch", "Record"),
    "executor": ("Setup", "Stopped"),
}
PROJECTS = {
    file.parent.relative_to(FOLDER.parents[1]): tomllib.loads(file.read_text())["project"]
    for pattern in ("", "plugins/*/", "contrib/*/")
    for file in FOLDER.parents[1].glob(f"{pattern}pyproject.toml")
}


def page(kind):
    return FOLDER / f"{kind.replace('_', '-')}s.md"


def text(kind):
    """Give a page as it should be. A plugin that is not installed keeps the section that it has."""
    own, _, old = page(kind).read_text().partition(MARKER)
    kept = {each.split("`")[1]: f"### {each}".strip() for each in old.split("\n### ")[1:]}
    spec = registry.SPECS[kind]
    parts = [f"{own}{MARKER}".strip(), "## Hooks", f"Subclass `scanner_core.{spec.__name__}`."]
    parts += _members(spec, Plugin)
    for name in TYPES[kind]:
        cls = getattr(scanner_core, name)
        parts += [f"## `{name}`", inspect.getdoc(cls), *_members(cls)]
    parts.append("## Plugins")
    for (folder, _), (name, *others) in sorted(_declared(kind).items(), key=lambda each: each[1]):
        if name in registry.installed_plugins(kind):
            parts += _plugin(registry.load_plugin(kind, name), name, others, folder)
        else:
            parts.append(kept.get(name, f"### `{name}`\n\nInstall `{folder}` to write this."))
    return "\n\n".join(parts) + "\n"


def _declared(kind):
    names = defaultdict(list)
    for folder, project in PROJECTS.items():
        for name, target in project.get("entry-points", {}).get(f"scanner.{kind}s", {}).items():
            names[folder, target].append(name)
    return names


def _plugin(cls, name, others, folder):
    yield f"### `{name}`"
    yield inspect.getdoc(cls)
    place = f"In `{folder}`." if folder.parts else "Built in."
    yield place + "".join(f" Also named `{other}`." for other in others)
    rows = [
        (f"`{key}`", type, f"`{default}`" if default and not row["required"] else default, help)
        for row in option_table(cls)
        for key, type, default, help in [option_row(row)]
    ]
    if rows:
        yield _table(OPTION_COLUMNS, rows)


def _members(*classes):
    """Give tables of methods and attributes. Only the source has the attributes' docs."""
    methods, attributes = [], []
    for cls in classes:
        body = ast.parse(textwrap.dedent(inspect.getsource(cls))).body[0].body
        for node, following in pairwise([*body, None]):
            if isinstance(node, ast.AnnAssign) and not isinstance(node.value, ast.Call):
                code = re.sub(r"ClassVar\[(.*)\] =", r"\1 =", ast.unparse(node))
                attributes.append((f"`{code}`", _text(following)))
            elif isinstance(node, ast.FunctionDef) and node.name == "__init__":
                documented = [(a, _text(b)) for a, b in pairwise(node.body) if _text(b)]
                attributes += [(f"`{_target(each)}`", doc) for each, doc in documented]
            elif isinstance(node, ast.FunctionDef) and _is_for_plugins(node.name):
                marks = set(map(ast.unparse, node.decorator_list))
                doc = "**Required.** " * ("abstractmethod" in marks) + (
                    ast.get_docstring(node) or ""
                )
                if doc or "property" in marks:
                    methods.append((f"`{_signature(node, marks)}`", doc))
    for title, rows in (("Method", methods), ("Attribute", attributes)):
        if rows:
            yield _table((title, "Meaning"), rows)


def _is_for_plugins(name):
    return name[0] != "_" and name != "results"  # That one is the runner's.


def _signature(node, marks):
    node.args.args = node.args.args[1:]
    arguments = "" if "property" in marks else f"({ast.unparse(node.args)})"
    return re.sub(r": '(\w+)'", r": \1", f"{node.name}{arguments} -> {ast.unparse(node.returns)}")


def _target(node):
    return (node.targets[0] if isinstance(node, ast.Assign) else node.target).attr


def _text(node):
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return node.value.value if is_text else ""


def _table(columns, rows):
    cells = [[" ".join(each.split()).replace("|", r"\|") for each in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in (columns, ["---"] * len(columns), *cells))


if __name__ == "__main__":
    for kind in registry.SPECS:
        page(kind).write_text(text(kind))
