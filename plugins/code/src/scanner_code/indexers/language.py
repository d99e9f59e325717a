"""The `language` indexer."""

import re
from collections.abc import Sequence
from functools import cache

import attrs

from scanner_code.indexers.classifier import classify
from scanner_code.indexers.names import languages_named, significant_part
from scanner_code.indexers.text import TextIndexer, text_of
from scanner_core import Content, Facets, Size, hookimpl, option

_INTERPRETER = re.compile(r"#!\s*(?:\S*/)?(?:env\s+(?:-\S+\s+|\w+=\S*\s+)*)?([a-z]+)")
_MODE_LINE = re.compile(r"-\*-\s*(?:(?i:mode):\s*)?([\w+#-]+)\s*(?:;|-\*-)")
_CPP = (
    r"(?m)^[ \t]*(namespace \w+\s*\{|template ?<|(public|private|protected):"
    r"|class \w+\s*[:{]|#include <[a-z_]+>)"
)
_OBJECTIVE_C = r"(?m)^(@interface|@implementation|@protocol|#import) "
SHARED_SUFFIXES = {
    ".def": {"Modula-2": r"DEFINITION MODULE"},
    ".h": {"Objective-C": _OBJECTIVE_C, "C++": _CPP, "C": ""},
    ".inc": {"PHP": r"<\?php"},
    ".m": {"Objective-C": _OBJECTIVE_C, "Matlab": ""},
    ".mod": {"Modula-2": r"\bMODULE \w+;"},
    ".pl": {"Prolog": r"(?m)^(:- |[a-z]\w*(\(.*\))? :-)", "Perl": ""},
    ".ts": {"XML": r"\A\s*<(\?xml|!DOCTYPE TS|TS\b)", "TypeScript": ""},
    ".v": {"verilog": r"\bendmodule\b", "Rocq Prover": r"\b(Qed|Require Import)\b"},
}
"""Suffixes that languages share: the first language whose pattern the text has."""
_USUAL = {
    "Assembly": ".asm .S .s",
    "C++": ".hh .inl .tcc",
    "F#": ".fs",
    "Gherkin": ".feature",
    "HTML": ".html",
    "Objective-C++": ".mm",
    "Perl": ".pm .t",
    "R": ".R .r",
    "SQL": ".sql",
    "TypeScript": ".cts .mts",
    "XML": ".xml",
    "XSLT": ".xsl .xslt",
}
"""Suffixes that Pygments lacks, or shares with a rare language."""
_BY_SUFFIX = {suffix: name for name, suffixes in _USUAL.items() for suffix in suffixes.split()}
_INTERPRETERS = {"ash": "sh", "dash": "sh", "node": "js", "nodejs": "js", "tclsh": "tcl"}
_RENAMED = {"S": "R", "Text only": None}


@attrs.define(slots=False)
class Language(TextIndexer):
    """Returns `language`, as Pygments names it, from a file's name or its content."""

    max_size: Size = option("A larger content is judged by this much of its start.", 64_000)

    hooks_version = 1
    result_version = 2
    reads_head = True
    libraries = ("Pygments", "magika")

    @hookimpl
    def variant(self, name: str) -> str:
        return significant_part(name)

    @hookimpl
    def index(self, contents: Sequence[Content]) -> Sequence[Facets]:
        found = (_language(each.variant, text_of(each)) for each in contents)
        names = (_RENAMED.get(name, name) if name else None for name in found)
        return [{"language": name} if name else {} for name in names]


def _language(part: str, text: str) -> str | None:
    if part in _BY_SUFFIX:
        return _BY_SUFFIX[part]
    if signs := SHARED_SUFFIXES.get(part):
        return next((language for language, sign in signs.items() if re.search(sign, text)), None)
    # Plain text may still have a `#!` line.
    if len(candidates := languages_named(part)) == 1 and part != ".txt":
        return candidates[0]
    if declared := _INTERPRETER.match(text) or _MODE_LINE.search(text, 0, 300):
        alias = declared[1].lower()
        if language := _by_alias().get(_INTERPRETERS.get(alias, alias)):
            return language
    if not part:
        return _of_nameless(text)
    scores = {language: _likeness(language, text) for language in candidates}
    best = [language for language, score in scores.items() if score == max(scores.values())]
    return best[0] if len(best) == 1 else None


def _of_nameless(text: str) -> str | None:
    language = classify(text)
    # The model sees only the two ends of a text, which in a header are often its licence.
    return _language(".h", text) if language == "C" else language


def _likeness(language: str, text: str) -> float:
    from pygments.lexers import find_lexer_class

    lexer = find_lexer_class(language)
    return lexer.analyse_text(text) + lexer.priority if lexer else 0


@cache
def _by_alias() -> dict[str, str]:
    from pygments.lexers import get_all_lexers

    return {alias: name for name, aliases, *_ in get_all_lexers(plugins=False) for alias in aliases}
