"""The scientific extension: the link by which a DOI is cited."""

from urllib.parse import quote

from scanner_core import Body, hookimpl

hooks_version = 1
result_version = 1


@hookimpl
def extend_document(format: str, document: Body) -> None:
    fields = document["properties"] if format == "stac_item" else document
    if "sci:doi" in fields and all(link["rel"] != "cite-as" for link in document["links"]):
        href = f"https://doi.org/{quote(fields['sci:doi'])}"
        link = {"rel": "cite-as", "href": href, "type": "text/html", "title": fields["sci:doi"]}
        document["links"].append(link)
