"""YAML as a tree of nodes that know their file and line, and keep scalars as typed."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs
import yaml

from scanner_core.api.errors import ConfigError, reason
from scanner_core.api.redaction import keep_url_secret, redact

MAX_BYTES = 5_000_000
MAX_DEPTH = 50
MAX_NODES = 500_000

_VARIABLE = re.compile(r"\$\{env\.(\w+)\}")
_PASTED_SPACE = re.compile(r"^[ -]*\xa0|: *\xa0|\xa0$")
_NO_BREAK_SPACE = "a no-break space (U+00A0) is not a space in YAML; type a plain one"
_CURLY_QUOTES = re.compile(r"[\u2018\u201c].*[\u2019\u201d]")
_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"
_NULLS = ("", "~", "null", "Null", "NULL")


@attrs.define
class Node:
    """A mapping of nodes, a list of nodes, a text or None."""

    value: Any
    file: Path | None = None
    line: int = 0
    key: str = ""
    is_bare: bool = False
    """A scalar without quotes, which may stand for a number or a truth value."""

    @classmethod
    def of(cls, value: Any, key: str = "") -> "Node":
        """Make a tree from Python values. Its paths start at the working folder."""
        if isinstance(value, Node):
            return value
        if isinstance(value, Mapping):
            return cls({str(k): cls.of(each, str(k)) for k, each in value.items()}, key=key)
        if isinstance(value, list | tuple):
            return cls([cls.of(each, key) for each in value], key=key)
        if isinstance(value, bool | int | float):
            return cls(str(value).lower(), key=key, is_bare=True)
        return cls(None if value is None else str(value), key=key)

    @property
    def where(self) -> str:
        return f"{self.file}:{self.line}" if self.file else ""

    def error(self, message: str) -> ConfigError:
        return ConfigError(redact(": ".join(filter(None, (self.where, self.key, message)))))

    def mapping(self, example: str = "name") -> dict[str, "Node"]:
        """Return a copy of the node's keys and values. An empty node has none."""
        if self.value is not None and not isinstance(self.value, dict):
            raise self.error(f"expected keys with values, such as '{example}: value'")
        return dict(self.value or {})

    def holding(self, value: Any) -> "Node":
        return attrs.evolve(self, value=value)

    def walk(self) -> Iterator["Node"]:
        yield self
        if isinstance(self.value, dict | list):
            for child in self.value.values() if isinstance(self.value, dict) else self.value:
                yield from child.walk()


def read_document(path: Path) -> Node:
    """Parse a YAML file. `${env.NAME}` is left for `expand`."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(reason(error)) from error
    if data.startswith(b"SQLite format 3"):
        raise ConfigError(
            f"{path} is a catalog, not a config. To read it, use a command's --catalog"
        )
    if len(data) > MAX_BYTES:
        raise ConfigError(f"{path}: larger than the limit of {MAX_BYTES:,} bytes")
    try:
        return _Composer(path, data).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line if error.problem_mark else 0
        problem = f"{error.problem} {error.context or ''}".strip()
        lines = data.decode(errors="replace").splitlines()[: line + 1]
        if pasted := [n for n, text in enumerate(lines) if _PASTED_SPACE.search(text)]:
            line, problem = pasted[-1], _NO_BREAK_SPACE
        elif "\t" in "".join(lines[line:]):
            problem = "a tab is not allowed here; indent with spaces"
        elif "```" in "".join(lines[line:]):
            problem = "a Markdown code fence is not YAML; delete the lines with ```"
        elif "nesting depth" in problem:  # The parser looks ahead, and may meet its limit first.
            problem = _TOO_DEEP
        elif "escape" in problem:
            problem += "; put a pattern in single quotes"
        elif "simple key" in problem and error.context_mark:
            line, problem = error.context_mark.line, "a key needs a colon and a space after it"
        elif "flow" in problem:
            problem += "; close each { and [, and inside them quote text such as '${env.NAME}'"
        elif "block" in problem or "not allowed in this context" in problem:
            problem += "; check the indentation, and quote text that holds ': '"
        raise ConfigError(f"{path}:{line + 1}: {problem}") from error
    except yaml.reader.ReaderError as error:
        line = data.count(b"\n", 0, error.position) + 1
        raise ConfigError(f"{path}:{line}: {error.reason}; save the file as UTF-8") from error


def expand(root: Node, variables: Mapping[str, str] = os.environ) -> Node:
    """Put the value of each `${env.NAME}` in its place."""
    missing: list[str] = []
    # An alias shares its children with its anchor, and a value must not be expanded twice.
    for node in {id(node): node for node in root.walk()}.values():
        if isinstance(node.value, str):
            for name in _VARIABLE.findall(node.value):
                if name not in variables:
                    missing += node.error(f"the environment variable {name} is not set").args
            node.value = _VARIABLE.sub(lambda found: variables.get(found[1], ""), node.value)
            keep_url_secret(node.value)
    if missing:
        raise ConfigError(*missing)
    return root


class _Composer:
    """Builds nodes from parser events, so that limits apply before anything is expanded."""

    def __init__(self, path: Path, data: bytes) -> None:
        self._path = path
        self._events: Iterator[Any] = yaml.parse(data, Loader=yaml.CSafeLoader)
        self._anchors: dict[str, tuple[Node, int]] = {}
        self._count = 0

    def document(self) -> Node:
        documents = [
            self._node(event, 0) for event in self._events if isinstance(event, yaml.NodeEvent)
        ]
        filled = [node for node in documents if node.value is not None]
        if len(filled) > 1:
            raise filled[1].error("a second YAML document; keep one in each file")
        return filled[0] if filled else Node(None, self._path, 1)

    def _node(self, event: Any, depth: int, key: str = "") -> Node:
        node, before = Node(None, self._path, event.start_mark.line + 1, key), self._count
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise node.error(f"*{event.anchor} names no anchor; put text with * in quotes")
            anchored, size = self._anchors[event.anchor]
            self._grow(node, size, depth)
            return attrs.evolve(anchored, key=key)
        self._grow(node, 1, depth)
        if isinstance(event, yaml.ScalarEvent):
            node.is_bare = not event.style and not event.tag
            if node.is_bare and _PASTED_SPACE.search(event.value):
                raise node.error(_NO_BREAK_SPACE)
            if node.is_bare and _CURLY_QUOTES.fullmatch(event.value):
                raise node.error("curly quotes do not quote in YAML; type straight ones")
            node.value = None if node.is_bare and event.value in _NULLS else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            node.value = [self._node(child, depth + 1, key) for child in self._children()]
        else:
            node.value = self._mapping(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = node, self._count - before
        return node

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, depth: int) -> dict[str, Node]:
        own: dict[str, Node] = {}
        for event in self._children():
            key = self._node(event, depth)
            if not isinstance(event, yaml.ScalarEvent):
                raise key.error("a key must be text; put a value that starts with { or [ in quotes")
            if (name := event.value) in own:
                raise key.error(f"the key '{name}' is repeated from line {own[name].line}")
            own[name] = self._node(next(self._events), depth, name)
            own[name].line = key.line
        if merged := own.pop("<<", None):
            for parent in merged.value if isinstance(merged.value, list) else [merged]:
                own = parent.mapping() | own
        return own

    def _grow(self, node: Node, size: int, depth: int) -> None:
        self._count += size
        if self._count > MAX_NODES:
            raise node.error(f"more than the limit of {MAX_NODES:,} values, counting aliases")
        if depth > MAX_DEPTH:
            raise node.error(_TOO_DEEP)
