"""The version extension: `deprecated`, and links between the versions of an item."""

from scanner_core import Body, as_text, hookimpl
from scanner_stac.links import link_to_item

hooks_version = 1
result_version = 1


@hookimpl
def extend_document(format: str, document: Body, record: Body) -> None:
    if format != "stac_item":
        return
    properties = document["properties"]
    if type(latest := record["properties"].get("latest")) is bool:
        properties.setdefault("deprecated", not latest)
    if "deprecated" in properties and "version" in properties:  # The extension wants text.
        properties["version"] = as_text(properties["version"])
    for relation, id in record.get("versions", {}).items():
        document["links"].append(link_to_item(f"{relation}-version", id))
