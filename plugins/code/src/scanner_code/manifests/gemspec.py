"""Ruby's gemspec. It is a program, so only the literals that it assigns are read."""

import re
from typing import Any

from scanner_code.manifests.codemeta import Document, document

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
_METADATA = re.compile(r"""["'](\w+_uri)["']\s*=>\s*["']([^"'#]+)["']""")
_ESCAPE = re.compile(r"\\(?:u\{(\w{1,5})\}|u([0-9a-fA-F]{4})|(.))")


def gemspec(source: str) -> Document:
    fields: dict[str, Any] = dict(_METADATA.findall(source))
    dependencies = []
    for found in _STATEMENT.finditer(source):
        if found["block"]:
            values = [" ".join(found["block"].split())]
        else:
            values = (found["words"] or "").split() or _strings(found["strings"] or "")
        if found["field"] in ("add_dependency", "add_runtime_dependency"):
            dependencies.append(" ".join(values))
        else:
            fields[found["key"] or found["field"]] = [each for each in values if "#{" not in each]
    get = fields.get
    names, emails = get("authors") or get("author") or [], get("email") or []
    if len(names) == len(emails):
        names = [{"name": name, "email": email} for name, email in zip(names, emails, strict=True)]
    return document(
        name=get("name"),
        version=get("version"),
        description=get("description") or get("summary"),
        license=[get("license"), get("licenses")],
        author=names,
        url=[get("homepage"), get("homepage_uri")],
        codeRepository=get("source_code_uri"),
        issueTracker=get("bug_tracker_uri"),
        softwareHelp=get("documentation_uri"),
        softwareRequirements=dependencies,
    )


def _strings(code: str) -> list[str]:
    def unescape(found: re.Match[str]) -> str:
        if digits := found[1] or found[2]:
            return chr(int(digits, 16))
        return {"n": "\n", "t": "\t"}.get(found[3], found[3])

    literals = re.findall(_STRING, code, re.DOTALL)
    return [_ESCAPE.sub(unescape, each.lstrip("%qQ")[1:-1]) for each in literals]
