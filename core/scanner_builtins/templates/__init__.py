"""The package that `scanner plugins new` writes."""

from importlib import resources
from string import Template

from scanner_core import HOOKS_VERSION

# Where a run config names a plugin of each kind, around `$name`.
_SOURCE = "inputs:\n  - {name: file_system, path: data, workflow: main}\n"
_PRINTED = "outputs:\n  - name: standard_out"
_CONFIGS = {
    "input": "inputs:\n  - {name: '$name', path: data}\n" + _PRINTED,
    "extraction_method": "workflows:\n  main:\n    facets:\n      extraction_methods:\n"
    f"        - {{name: '$name', inputs: {{facet: title}}}}\n{_SOURCE}{_PRINTED}",
    "indexer": f"workflows:\n  main:\n    indexers: ['$name']\n{_SOURCE}{_PRINTED}",
    "aggregator": "workflows:\n  main:\n    facets:\n      defaults: {project: trial}\n"
    f"      aggregation_facets: [project]\n    aggregator: '$name'\n{_SOURCE}{_PRINTED}",
    "output": "inputs:\n  - {name: file_system, path: data}\n"
    "outputs:\n  - {name: '$name', path: records}",
    "row_step": "pipeline:\n  - files:\n      - file_system: {path: data}\n"
    "      - '$name': {by: [extension]}\n      - standard_out",
    "listener": "# A listener is called in every run, so a config does not name it.\n"
    "inputs:\n  - {name: file_system, path: data}\n" + _PRINTED,
}
TEMPLATES = tuple(_CONFIGS)
"""The kinds of plugin that have a template."""


def package(name: str, kind: str) -> dict[str, str]:
    """Return the text of each file, by its path in the package's folder."""
    words = name.replace("-", "_").split("_")
    module = "_".join(["scanner_plugin", *words])
    cls = "".join(map(str.title, words)) + "Plugin"
    values = {
        "name": name,
        "kind": kind,
        "label": kind.replace("_", " "),
        "distribution": module.replace("_", "-"),
        "module": module,
        "cls": cls,
        "target": module if kind == "listener" else f"{module}:{cls}",
        "hooks_version": HOOKS_VERSION,
        "config": Template(_CONFIGS[kind]).substitute(name=name),
    }
    templates = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        f"src/{module}/__init__.py": f"{kind}.py",
        f"tests/test_{'_'.join(words)}.py": f"test_{kind}.py",
    }
    folder = resources.files(__name__)
    return {
        path: Template((folder / f"{template}.in").read_text("utf-8")).substitute(values)
        for path, template in templates.items()
    } | {f"src/{module}/py.typed": ""}
