"""Python's setup.py. It is a program, so only the literals that it passes to `setup` are read."""

import ast
import io
import re
import tokenize
import warnings
from collections import Counter
from typing import Any

from scanner_code.manifests.codemeta import Document
from scanner_code.manifests.python import setuptools_package

_CALL = re.compile(r"^[ \t]*(?:\w+\.)*(setup\s*\()", re.MULTILINE)
_DEPTH = {"(": 1, ")": -1}


def setup_py(source: str) -> Document:
    if not re.search(r"setuptools|distutils|skbuild", source):
        return {}
    nodes = list(ast.walk(module := _parse(source)))
    calls = [node for node in nodes if isinstance(node, ast.Call) and _called(node) == "setup"]
    bindings = Counter(map(_bound_name, nodes))
    constants: dict[str, Any] = {}
    for statement in module.body:
        match statement:
            # A name that is bound twice has a value that only Python knows.
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                if bindings[name] == 1:
                    constants[name] = _literal(value, constants)
    # Of several calls, in the branches of an `if`, only what they agree on is certain.
    first, *others = [_keywords(call, constants) for call in calls] or [{}]
    agreed = {k: v for k, v in first.items() if all(other.get(k, v) == v for other in others)}
    return setuptools_package(agreed)


def _parse(source: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        try:
            return ast.parse(source)
        except SyntaxError:
            # In Python 2 code, the call alone is usually valid Python 3.
            if not (call := _CALL.search(source)):
                return ast.Module([], [])
            return ast.parse(_up_to_closing_bracket(source[call.start(1) :]))


def _up_to_closing_bracket(code: str) -> str:
    depth, lines = 0, io.StringIO(code).readlines()
    try:
        for token in tokenize.generate_tokens(iter(lines).__next__):
            depth += _DEPTH.get(token.string, 0)
            if token.string == ")" and not depth:
                row, column = token.end
                return "".join(lines[: row - 1]) + lines[row - 1][:column]
    except tokenize.TokenError as error:
        raise ValueError("the call of setup() is not closed") from error
    return code


def _bound_name(node: ast.AST) -> str | None:
    match node:
        case ast.Name(name, ast.Store()) | ast.arg(name):
            return name
        case ast.Subscript(ast.Name(name), ast.Constant("name" | "version"), ast.Store()):
            return name
        case ast.alias(name, alias):
            return alias or name
    return None


def _called(call: ast.Call) -> str | None:
    match call.func:
        case ast.Name(name) | ast.Attribute(_, name):
            return name
    return None


def _keywords(call: ast.Call, constants: dict[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for keyword in call.keywords:
        value = _literal(keyword.value, constants)
        if keyword.arg:
            found[keyword.arg] = value
        elif isinstance(value, dict):
            found |= value
    return found


def _literal(node: ast.expr | None, constants: dict[str, Any], *, in_list: bool = False) -> Any:
    """Return an expression's value, with None for each part that needs code to be run."""
    match node:
        case ast.Constant(str() | int() | float() as value):
            return value
        case ast.Name(name):
            known = constants.get(name)
            # Lists that name lists could double in size on every line.
            return None if in_list and not isinstance(known, str) else known
        case ast.List(members) | ast.Tuple(members):
            return [_literal(member, constants, in_list=True) for member in members]
        case ast.Dict(keys, values):
            return {
                key.value: _literal(value, constants, in_list=in_list)
                for key, value in zip(keys, values, strict=True)
                if isinstance(key, ast.Constant) and isinstance(key.value, str)
            }
        case ast.Call(ast.Name("dict")):
            return _keywords(node, constants)
    return None
