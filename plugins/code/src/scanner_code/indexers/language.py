"""The `language` indexer."""

import re
from collections.abc import Sequence
from functools import cache

import attrs

from scanner_code.indexers.names import languages_named, telling_part
from scanner_code.indexers.text import TextIndexer, text_of
from scanner_core import Content, Facets, Size, hookimpl, option

_INTERPRETER = re.compile(r"#!\s*(?:\S*/)?(?:env\s+(?:-\S+\s+|\w+=\S*\s+)*)?([a-z]+)")
_MODE_LINE = re.compile(r"-\*-\s*(?:(?i:mode):\s*)?([\w+#-]+)\s*(?:;|-\*-)")
_CPP = (
    r"(?m)^[ \t]*(namespace \w+\s*\{|template ?<|(public|private|protected):"
    r"|class \w+\s*[:{]|#include <[a-z_]+>)"
)
_OBJECTIVE_C = r"(?m)^(@interface|@implementation|@protocol|#import) "
_SHARED_SUFFIXES: dict[str, tuple[tuple[str, str], ...]] = {
    ".h": (("Objective-C", _OBJECTIVE_C), ("C++", _CPP), ("C", "")),
    ".hh": (("C++", ""),),
    ".html": (("HTML", ""),),
    ".m": (("Objective-C", _OBJECTIVE_C), ("Matlab", "")),
    ".pl": (("Prolog", r"(?m)^(:- |[a-z]\w*(\(.*\))? :-)"), ("Perl", "")),
    ".pm": (("Perl", ""),),
    ".R": (("S", ""),),
    ".r": (("S", ""),),
    ".S": (("GAS", ""),),
    ".s": (("GAS", ""),),
    ".sql": (("SQL", ""),),
    ".t": (("Perl", ""),),
    ".xml": (("XML", ""),),
}
"""Where Pygments' own choice is poor: the first language whose pattern the text has."""
_INTERPRETERS = {"ash": "sh", "dash": "sh", "node": "js", "nodejs": "js", "tclsh": "tcl"}
_RENAMED = {"S": "R", "GAS": "Assembly", "Text only": None}


@attrs.define(slots=False)
class Language(TextIndexer):
    """Gives `language`, as Pygments names it, from a file's name or its first lines."""

    max_size: Size = option("A larger content is judged by this much of its start.", 64_000)

    reads_head = True
    libraries = ("Pygments",)

    @hookimpl
    def variant(self, name: str) -> str:
        return telling_part(name)

    @hookimpl
    def index(self, contents: Sequence[Content]) -> Sequence[Facets]:
        found = (_language(each.variant, text_of(each)) for each in contents)
        names = (_RENAMED.get(name, name) if name else None for name in found)
        return [{"language": name} if name else {} for name in names]


def _language(part: str, text: str) -> str | None:
    if choices := _SHARED_SUFFIXES.get(part):
        return next(language for language, sign in choices if re.search(sign, text))
    if len(candidates := languages_named(part)) == 1:
        return candidates[0]
    if declared := _INTERPRETER.match(text) or _MODE_LINE.search(text, 0, 300):
        alias = declared[1].lower()
        if language := _by_alias().get(_INTERPRETERS.get(alias, alias)):
            return language
    return max(candidates, key=lambda language: _likeness(language, text), default=None)


def _likeness(language: str, text: str) -> float:
    from pygments.lexers import find_lexer_class

    lexer = find_lexer_class(language)
    return lexer.analyse_text(text) + lexer.priority if lexer else 0


@cache
def _by_alias() -> dict[str, str]:
    from pygments.lexers import get_all_lexers

    return {alias: name for name, aliases, *_ in get_all_lexers(plugins=False) for alias in aliases}
