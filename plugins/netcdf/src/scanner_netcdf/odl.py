"""The Object Description Language, in which HDF-EOS files keep their metadata."""

import re
from itertools import count, takewhile

from scanner_netcdf.layout import Layout

INFORMATION = "HDFEOS INFORMATION"


def document(layout: Layout, name: str) -> str:
    """Return a document such as `StructMetadata`, which is stored in numbered parts."""

    def part(suffix: str) -> str:
        for spelling in (name + suffix, name.lower() + suffix):
            if variable := layout.find(f"{INFORMATION}/{spelling}"):
                return "".join(variable.texts())
            if isinstance(text := layout.attributes.get(spelling), str):
                return text
        return ""

    return "".join(takewhile(bool, (part(f".{number}") for number in count()))) or part("")


def object_value(text: str, name: str) -> str | None:
    """Return the `VALUE` of the first `OBJECT` of a name."""
    found = re.search(
        rf'(?is)\bOBJECT\s*=\s*{name}\b(?:(?!END_OBJECT).){{0,500}}?\bVALUE\s*=\s*"?([^"\n]*)', text
    )
    return found[1].strip() if found else None


def groups(text: str, prefix: str) -> list[dict[str, str]]:
    """Return the statements of each `GROUP` that is named by a prefix and a number."""
    bodies = re.split(rf"(?m)^\s*GROUP\s*=\s*{prefix}_\d+\s*$", text)[1:]
    own = (re.split(rf"END_GROUP\s*=\s*{prefix}_", body)[0] for body in bodies)
    return [dict(re.findall(r"(?m)^[ \t]*(\w+)[ \t]*=[ \t]*(\S.*?)\s*$", body)) for body in own]
