"""What a file's name says of its language, by Pygments' table of patterns."""

import fnmatch
import re
from functools import cache, lru_cache

_SUFFIX = re.compile(r"\.[\w+-]{1,20}", re.ASCII)
_USUAL_SUFFIX = {
    "Assembly": ".asm", "Bash": ".sh", "C": ".c", "Delphi": ".pas", "HTML": ".html",
    "Matlab": ".m", "Objective-C": ".mm", "Perl": ".pl", "R": ".r", "SQL": ".sql",
    "TypeScript": ".ts", "verilog": ".v", "XML": ".xml",
}  # fmt: skip
"""For languages whose usual suffix is missing from Pygments, or is shared there."""
_PLAIN_TEXT = re.compile(
    r"(?![A-F]+$)[A-Z][A-Z_-]+"
    r"|(?i:authors|change(s|log)|copy(ing|right)|licen[sc]e|news|notice|readme|todo)([-_].*)?"
)
"""Names such as `README`, whose files are not worth the classifier's time."""


def is_nameless(name: str) -> bool:
    """Return whether a name says nothing about the content, as a hash does."""
    return not significant_part(name)


@lru_cache(maxsize=4096)
def significant_part(name: str) -> str:
    """Return a name's suffix; or the name, if it is one like `Makefile` or `CMakeLists.txt`."""
    if _patterns()[2].match(name):
        return name
    suffix = name[name.rfind(".") :]
    if _SUFFIX.fullmatch(suffix):
        return suffix
    return ".txt" if _PLAIN_TEXT.fullmatch(name) else ""


@cache
def usual_suffix(language: str) -> str:
    """Return a suffix by which other tools know a language, or an empty string."""
    by_suffix = _patterns()[0]
    own = (suffix for suffix, languages in by_suffix.items() if languages == [language])
    return _USUAL_SUFFIX.get(language) or next(own, "")


@lru_cache(maxsize=4096)
def languages_named(part: str) -> list[str]:
    """Return the languages that a result of `significant_part` may stand for."""
    by_suffix, others, _ = _patterns()
    suffix = part[part.rfind(".") :]
    named = [language for pattern, language in others if fnmatch.fnmatchcase(part, pattern)]
    # `Makefile.py` is Python, but `CMakeLists.txt` is not plain text.
    if any(pattern == part for pattern, _ in others) or suffix not in by_suffix:
        return named or by_suffix.get(suffix.lower(), [])
    return by_suffix[suffix]


@cache
def _patterns() -> tuple[dict[str, list[str]], list[tuple[str, str]], re.Pattern[str]]:
    from pygments.lexers import get_all_lexers

    by_suffix: dict[str, list[str]] = {}
    others = []
    for language, _, patterns, _ in get_all_lexers(plugins=False):
        for pattern in patterns:
            if pattern[0] == "*" and _SUFFIX.fullmatch(pattern[1:]):
                by_suffix.setdefault(pattern[1:], []).append(language)
            else:
                others.append((pattern, language))
    whole = [pattern for pattern, _ in others if not pattern.startswith("*.")]
    return by_suffix, others, re.compile("|".join(map(fnmatch.translate, whole)))
