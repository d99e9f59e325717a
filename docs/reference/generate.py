"""Writes the generated part of each reference page, from the docstrings and installed classes."""

import ast
import inspect
import re
import tomllib
from collections import defaultdict
from functools import cache
from importlib import import_module
from itertools import pairwise
from pathlib import Path

from scanner_builtins.commands.option_tables import OPTION_COLUMNS, option_row, option_table
from scanner_core import load_plugin
from scanner_core.cli import installed_plugins

FOLDER = Path(__file__).parent
MARKER = "<!-- The rest is written by generate.py. -->\n"
MODULES = (
    "scanner_core",
    "scanner_core.cli",
    "scanner_core.coordinates",
    "scanner_core.pipelines",
    "scanner_core.testing",
    "scanner_builtins.search",
    "scanner_builtins.cql",
    "scanner_builtins.trial",
)
# The classes on each kind's page: those with its hooks, then those that the hooks take and return.
CLASSES = {
    "input": "Lister Storage LiveFeed Input Entry Folder Part Unlisted Removed Checkpoint "
    "RoutingStorage SeekableFile",
    "extraction_method": "ExtractionMethod Asset",
    "indexer": "Indexer Content",
    "aggregator": "Aggregator Grouping",
    "output": "Output Feed Batch Record WholeFile",
    "row_step": "RowStep Streams Rows Stream Context",
    "listener": "Hooks CheckedAsset Finding",
    "archive_format": "ArchiveFormat",
    "executor": "Executor Setup Stopped",
}
PAGES = (*CLASSES, "api")
PROJECTS = {
    file.parent.relative_to(FOLDER.parents[1]): tomllib.loads(file.read_text())["project"]
    for pattern in ("", "plugins/*/", "contrib/*/")
    for file in FOLDER.parents[1].glob(f"{pattern}pyproject.toml")
}


def page(kind):
    return FOLDER / ("api.md" if kind == "api" else f"{kind.replace('_', '-')}s.md")


def text(kind):
    """Return a page as it should be."""
    own, _, old = page(kind).read_text().partition(MARKER)
    parts = _api() if kind == "api" else _kind(kind, old)
    return "\n\n".join([f"{own}{MARKER}".strip(), *filter(None, parts)]) + "\n"


def definition(module, name):
    """Return a name's syntax tree and docstring. Only the source has the docs of a constant."""
    tree = _parsed(module)
    for node, following in pairwise([*tree.body, None]):
        if isinstance(node, ast.ClassDef | ast.FunctionDef) and node.name == name:
            return node, ast.get_docstring(node) or ""
        if isinstance(node, ast.Assign | ast.AnnAssign) and name in re.findall(
            r"\w+", _target(node)
        ):
            return node, _text(following)
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and any(each.name == name for each in node.names):
            return definition(node.module, name)
    raise LookupError(f"{module} does not define {name}")


@cache
def _parsed(module):
    return ast.parse(inspect.getsource(import_module(module)))


def _kind(kind, old):
    module = {"row_step": "scanner_core.pipelines"}.get(kind, "scanner_core")
    for name in CLASSES[kind].split():
        node, doc = definition("scanner_core.api.hooks" if name == "Hooks" else module, name)
        yield from ("## Hooks" if name == "Hooks" else f"## `{name}`", doc, *_members(node))
    if kind != "listener":
        yield "## What every kind has"
        yield from _members(definition("scanner_core.api.plugin", "Plugin")[0])
    yield "## Plugins"
    kept = {each.split("`")[1]: f"### {each}".strip() for each in old.split("\n### ")[1:]}
    for (folder, _), (name, *others) in sorted(_declared(kind).items(), key=lambda each: each[1]):
        if name in installed_plugins(kind):
            yield from _plugin(load_plugin(kind, name), name, others, folder)
        else:  # A plugin that is not installed keeps the section that it has.
            yield kept.get(name, f"### `{name}`\n\nInstall `{folder}` to write this.")


def _api():
    pages = {name: page(kind).name for kind, names in CLASSES.items() for name in names.split()}
    for module in MODULES:
        yield from (f"## `{module}`", inspect.getdoc(import_module(module)))
        for name in sorted(import_module(module).__all__, key=lambda each: (each.lower(), each)):
            node, doc = definition(module, name)
            yield f"### `{name}`"
            if isinstance(node, ast.FunctionDef):
                yield from (f"`{_signature(node)}`", doc)
            elif not isinstance(node, ast.ClassDef):
                yield doc
            elif name in pages and module.startswith("scanner_core"):
                yield f"{doc.splitlines()[0]} See [its members]({pages[name]}#{name.lower()})."
            else:
                yield from (doc, *_members(node))


def _declared(kind):
    names = defaultdict(list)
    for folder, project in PROJECTS.items():
        for name, target in project.get("entry-points", {}).get(f"scanner.{kind}s", {}).items():
            names[folder, target].append(name)
    return names


def _plugin(plugin, name, others, folder):
    yield f"### `{name}`"
    yield inspect.getdoc(plugin)
    place = f"In `{folder}`." if folder.parts else "Built in."
    yield place + "".join(f" Also named `{other}`." for other in others)
    rows = [
        (f"`{key}`", type, f"`{default}`" if default and not row["required"] else default, help)
        for row in (option_table(plugin) if inspect.isclass(plugin) else ())
        for key, type, default, help in [option_row(row)]
    ]
    if rows:
        yield _table(OPTION_COLUMNS, rows)


def _members(cls):
    """Yield the tables of a class's own methods and attributes."""
    methods, attributes = [], []
    for node, following in pairwise([*cls.body, None]):
        if isinstance(node, ast.AnnAssign) and not _target(node).startswith("_"):
            attributes.append(_attribute(node, _text(following)))
        elif isinstance(node, ast.FunctionDef) and node.name == "__init__":
            methods.append((f"`{_signature(node, cls.name)}`", ast.get_docstring(node) or ""))
            documented = [(a, _text(b)) for a, b in pairwise(node.body) if _text(b)]
            attributes += [(f"`{_target(each)}`", doc) for each, doc in documented]
        elif isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            marks, doc = set(map(ast.unparse, node.decorator_list)), ast.get_docstring(node) or ""
            if "abstractmethod" in marks and cls.name != "Asset":  # Only the engine makes one.
                doc = f"**Required.** {doc}"
            if doc or "property" in marks:
                methods.append((f"`{_signature(node)}`", doc))
    for title, rows in (("Method", methods), ("Attribute", attributes)):
        if rows:
            yield _table((title, "Meaning"), rows)


def _attribute(node, doc):
    if isinstance(node.value, ast.Call):  # A field of attrs, or an option with its help.
        is_option = ast.unparse(node.value.func) == "option"
        code = f"{_target(node)}: {ast.unparse(node.annotation)}"
        return f"`{code}`", node.value.args[0].value if is_option else doc
    return "`" + re.sub(r"ClassVar\[(.*)\] =", r"\1 =", ast.unparse(node)) + "`", doc


def _signature(node, constructor_of=""):
    arguments = re.sub(r"^(self|cls)\b(, )?", "", ast.unparse(node.args))
    if constructor_of:
        return f"{constructor_of}({arguments})"
    is_property = "property" in map(ast.unparse, node.decorator_list)
    call = node.name if is_property else f"{node.name}({arguments})"
    return re.sub(r"(: |-> )'([^']+)'", r"\1\2", f"{call} -> {ast.unparse(node.returns)}")


def _target(node):
    target = node.targets[0] if isinstance(node, ast.Assign) else node.target
    return ast.unparse(target).removeprefix("self.")


def _text(node):
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return inspect.cleandoc(node.value.value) if is_text else ""


def _table(columns, rows):
    cells = [[" ".join(each.split()).replace("|", r"\|") for each in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in (columns, ["---"] * len(columns), *cells))


if __name__ == "__main__":
    for kind in PAGES:
        page(kind).write_text(text(kind))
