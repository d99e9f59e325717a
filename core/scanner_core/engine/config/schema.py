"""JSON Schemas of configs and descriptions, from the classes that read them."""

import inspect
import re
from collections.abc import Iterator
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import attrs

from scanner_core.api.errors import ConfigError
from scanner_core.api.options import AsTyped, options_of
from scanner_core.engine import registry
from scanner_core.engine.config.run_config import (
    DescriptionsSection,
    OutputSection,
    RunFile,
    SourceSection,
)
from scanner_core.engine.workflow.configured import ProcessorSection, StepInputs, StepSection
from scanner_core.engine.workflow.description import DescriptionFile
from scanner_core.engine.yaml_config.nodes import Node
from scanner_core.engine.yaml_config.structure import SEQUENCES

Schema = dict[str, Any]

_NULL: Schema = {"type": "null"}
_TEXT: Schema = {"type": ["string", "number", "boolean"]}
_VARIABLE: Schema = {"type": "string", "pattern": r"\$\{env\."}


def _ref(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


# What the readers expect under the keys that they take as plain nodes.
_NODES: dict[str, Schema] = {
    "aggregator": _ref("aggregator"),
    "datasets": _TEXT,
    "executor": _ref("executor"),
    "extraction_methods": _ref("step"),
    "filters": _ref("extraction_method"),
    "indexers": _ref("indexer"),
    "inputs": _ref("input"),
    "output_key": _TEXT,
    "outputs": _ref("output"),
    "post_processors": _ref("processor"),
    "pre_processors": _ref("processor"),
    "templates": _TEXT,
    "workflows": _ref("description"),
}


def schema_of(file: Literal["config", "description"]) -> Schema:
    """Return the schema of a kind of file, with the installed plugins."""
    cls = RunFile if file == "config" else DescriptionFile
    definitions = {
        "description": _object(DescriptionFile),
        "step": _steps(StepSection, StepInputs),
        "processor": _steps(ProcessorSection),
    }
    if cls is RunFile:
        definitions |= {"input": _plugins("input", SourceSection)}
        definitions |= {"output": _plugins("output", OutputSection)}
        definitions |= {kind: _plugins(kind) for kind in ("extraction_method", "executor")}
    definitions |= {kind: _plugins(kind) for kind in ("indexer", "aggregator")}
    root = _object(cls) | ({"required": ["inputs"]} if cls is RunFile else {})
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        **root,
        "definitions": definitions,
    }


def _installed(kind: str) -> Iterator[tuple[str, type]]:
    for name in registry.qualified_names(kind):
        try:
            yield name, registry.load_plugin(kind, name)
        except ConfigError:
            continue  # A config cannot name it, and `scanner plugins list` says why.


def _plugins(kind: str, *beside: type) -> Schema:
    """Describe a plugin whose options stand beside its name."""
    return _by_name(kind, {name: _object(*beside, cls) for name, cls in _installed(kind)})


def _steps(section: type, *shared: type) -> Schema:
    """Describe an extraction method whose options stand under `inputs`."""
    cases = {}
    for name, cls in _installed("extraction_method"):
        case, inputs = _object(section), _object(*shared, cls)
        case["properties"]["inputs"] = inputs
        del case["allOf"]  # It requires only `name`, which a step may consist of.
        cases[name] = case | ({"required": ["inputs"]} if "allOf" in inputs else {})
    return _by_name("extraction_method", cases, may_be_optional=section is StepSection)


def _by_name(kind: str, cases: dict[str, Schema], may_be_optional: bool = False) -> Schema:
    helps = [inspect.getdoc(registry.load_plugin(kind, name)) or "" for name in cases]
    names = {"enum": list(cases), "markdownEnumDescriptions": helps} if cases else False
    bare = [name for name, case in cases.items() if not case.keys() & {"allOf", "required"}]
    known: Schema = {"properties": {"name": names}}
    if may_be_optional:
        known = {
            "anyOf": [
                known,
                {"properties": {"optional": {"const": True}}, "required": ["optional"]},
            ]
        }
    rules = [
        {
            "if": {"properties": {"name": {"const": name}}, "required": ["name"]},
            "then": case | {"properties": case["properties"] | {"name": True}},
        }
        for name, case in cases.items()
    ]
    mapping = {"type": "object", "required": ["name"], "allOf": [known, *rules]}
    return {"anyOf": [mapping, {"enum": bare}]} if bare else mapping


def _object(*classes: type) -> Schema:
    """Describe a mapping with the options of these classes. A later class's option wins."""
    options = {each.name: each for cls in classes for each in options_of(cls)}
    properties: Schema = {}
    required = []
    for option in options.values():
        value = _value(option.type, option.name)
        choices = value["anyOf"] if list(value) == ["anyOf"] else [value]
        nulls = [] if option.required or _NULL in choices else [_NULL]
        schema: Schema = {"anyOf": choices + nulls}
        schema |= {"description": option.help}
        if not (option.secret or option.default is None or attrs.has(option.type)):
            schema["default"] = option.default
        spellings = (option.name, *option.also)
        properties |= dict.fromkeys(spellings, schema)
        if option.required:
            required.append({"anyOf": [{"required": [each]} for each in spellings]})
    found = {"type": ["object", "null"], "properties": properties, "additionalProperties": False}
    return found | ({"type": "object", "allOf": required} if required else {})


def _value(wanted: Any, key: str) -> Schema:
    origin, arguments = get_origin(wanted) or wanted, get_args(wanted)
    if wanted is Node and key == "item_descriptions":
        return {"anyOf": [{"type": "string"}, _object(DescriptionsSection)]}
    if wanted is Node and key == "workflow":
        return _TEXT | {"examples": list(registry.installed_plugins("workflow"))}
    if wanted is Node:
        return _NODES.get(key, {})
    if wanted is Any or wanted == AsTyped:
        return {}
    if origin in (Union, UnionType):
        choices = [_NULL if a is NoneType else _value(a, key) for a in arguments]
        return {"anyOf": choices}
    if attrs.has(origin):
        return _object(origin)
    if origin is dict:
        return {"type": "object", "additionalProperties": _value((*arguments, Any, Any)[1], key)}
    if origin in SEQUENCES:
        member = _value((*arguments, Any)[0], key)
        return {"anyOf": [{"type": "array", "items": member}, member]}
    if origin is Literal:
        return {"anyOf": [{"enum": list(arguments)}, _VARIABLE]}
    if origin is re.Pattern:
        return _TEXT  # Not the format `regex`, which is JavaScript's and has no (?P<name>).
    kind = {bool: "boolean", int: "integer", float: "number"}.get(wanted)
    return {"anyOf": [{"type": kind}, _VARIABLE]} if kind else _TEXT
