"""Ruby's gemspec. It is a program, so only the literals that it assigns are read."""

import re
from typing import Any

from scanner_code.manifests.codemeta import Document, document, platform
from scanner_code.manifests.requirements import requirements

_STRING = (
    r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
    r"|%[qQ]?(?:\{[^{}]*\}|\([^()]*\)|<[^<>]*>|\[[^][]*\]))"
)
_LITERAL = rf"{_STRING}(?:\.freeze)?"
_STATEMENT = re.compile(
    r"""^[ \t]*\w+\.(?P<field>\w+)(?:\[["'](?P<key>\w+)["']\])?(?:[ \t]*=\s*+|[ \t(]++)(?:"""
    r"""<<[-~]?["']?(?P<end>\w+)["']?[^\n]*\n(?P<block>.{0,10000}?)^[ \t]*(?P=end)\b"""
    r"|%[wW][\[({](?P<words>[^][(){}]*)[\])}]"
    rf"|(?P<strings>(?:[\[\s]*+{_LITERAL}[ \t]*,)*+[\[\s]*+(?:{_LITERAL})?)"
    # What goes on, as `"a" + b` or `"a".upcase` does, has a value that only Ruby knows.
    r"(?=[ \t]*(?:[\])#;\r\n]|\Z|if |unless )))",
    re.MULTILINE | re.DOTALL,
)
_DEPENDENCY = re.compile(
    rf"^[ \t]*\w+\.add_(?:runtime_|(development_))?dependency[ \t(]*+({_LITERAL})"
    rf"((?:[ \t]*,[\[\s]*+{_LITERAL})*+)",
    re.MULTILINE,
)
_METADATA = re.compile(r"""["'](\w+_uri)["']\s*=>\s*["']([^"'#]+)["']""")
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|(.))")


def gemspec(source: str) -> Document:
    fields: dict[str, Any] = dict(_METADATA.findall(source))
    for found in _STATEMENT.finditer(source):
        if found["block"]:
            values = [" ".join(found["block"].split())]
        else:
            values = (found["words"] or "").split() or _strings(found["strings"] or "")
        fields[found["key"] or found["field"]] = _settled(values)
    get = fields.get
    names, emails = get("authors") or get("author") or [], get("email") or []
    if len(names) == len(emails):
        names = [{"name": name, "email": email} for name, email in zip(names, emails, strict=True)]
    return document(
        fields,
        description=get("description") or get("summary"),
        license=[get("license"), get("licenses")],
        author=names,
        url=[get("homepage"), get("homepage_uri")],
        codeRepository=get("source_code_uri"),
        issueTracker=get("bug_tracker_uri"),
        softwareHelp=get("documentation_uri"),
        runtimePlatform=platform("Ruby", ", ".join(get("required_ruby_version", ()))),
        softwareRequirements=requirements("gem", _dependencies(source)),
    )


def _dependencies(source: str) -> list[dict[str, str]]:
    found = _DEPENDENCY.findall(source)
    # Generated files add these again as plain ones, in a branch for old versions of RubyGems.
    for_tests = {name for is_for_tests, name, _ in found if is_for_tests}
    return [
        {_strings(name)[0]: ", ".join(_settled(_strings(versions)))}
        for _, name, versions in found
        if name not in for_tests and "#{" not in name
    ]


def _settled(values: list[str]) -> list[str]:
    return [each for each in values if "#{" not in each]


def _strings(code: str) -> list[str]:
    def unescape(found: re.Match[str]) -> str:
        if digits := found[1] or found[2]:
            return chr(int(digits, 16))
        return {"n": "\n", "t": "\t"}.get(found[3], found[3])

    literals = re.findall(_STRING, code, re.DOTALL)
    return [_ESCAPE.sub(unescape, each.lstrip("%qQ")[1:-1]) for each in literals]
