"""What a file's name says of its language, by Pygments' table of patterns."""

import fnmatch
import re
from functools import cache, lru_cache

_SUFFIX = re.compile(r"\.[\w+-]{1,20}", re.ASCII)


@lru_cache(maxsize=4096)
def telling_part(name: str) -> str:
    """Give a name's suffix; or the name, if it is one like `Makefile` or `CMakeLists.txt`."""
    if _patterns()[2].match(name):
        return name
    suffix = name[name.rfind(".") :]
    return suffix if _SUFFIX.fullmatch(suffix) else ""


@lru_cache(maxsize=4096)
def languages_named(part: str) -> list[str]:
    """Give the languages that a result of `telling_part` may stand for."""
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
