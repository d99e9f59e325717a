"""Getting the files of a search, and the reports."""

import shlex
import subprocess
import sys

import pytest

from scanner_core import run


@pytest.mark.parametrize(
    ("query", "items", "files"),
    [
        ("f.site=fiji&f.site=it's&f.year=2003&f.year=2004&time=2004/..", 2, 4),
        ("bbox=170, -25, -170, -10&f.collection_id=surveys&time=2001", 2, 4),
        ("f.id=surveys.oslo.lidar.2000", 1, 2),
        ("namespace=assets&text=oslo 2003&f.extension=.log", 2, 2),
    ],
)
def test_the_list_and_the_snippets_find_what_the_page_found(surveys, query, items, files):
    assert len(paths := surveys.get(f"api/paths?{query}").text.splitlines()) == files
    snippets = surveys.get(f"api/snippets?{query}").json()
    command = [sys.executable, "-m", "scanner_core", *shlex.split(snippets["Command line"])[1:]]
    assert subprocess.check_output(command, text=True).splitlines() == paths
    exec(snippets["pystac-client"], names := {})
    assert len(names["items"]) == items
    hrefs = {asset.href for item in names["items"] for asset in item.assets.values()}
    assert hrefs >= {f"file://{path}" for path in paths}


def test_facets_that_split_the_results_lead_and_any_can_be_named(project, serve):
    rows = [
        {"location": f"/d/{n}", "tracking_id": f"t{max(n, 1)}", "variable": f"v{n % 5}"}
        | {f"attribute{a}": "rare" if n == a else "usual" for a in range(30)}
        for n in range(40)
    ]
    project.write("rows.jsonl", "\n".join(repr(row).replace("'", '"') for row in rows))
    run(project.configure({}, {"name": "read_json_lines", "path": "rows.jsonl"}))
    with serve(project.folder, "scanner.yml", "--allow-origin", "https://Maps.example/") as server:
        page = server.get("api/search?namespace=assets").json()
        named = server.get("api/search?namespace=assets&facet=tracking_id").json()
        asked = [("stac/", "maps"), ("stac/", "other"), ("api/workflows", "maps")]
        replies = [server.get(p, headers={"Origin": f"https://{o}.example"}) for p, o in asked]
    names = [facet["name"] for facet in page["facets"]]
    assert names[0] == "variable"
    assert "tracking_id" in set(page["facet_names"]) - set(names)
    assert named["facets"][0]["values"][0] == ["t1", 2]
    allowed = [each.headers.get("access-control-allow-origin") for each in replies]
    assert allowed == ["https://maps.example", None, None]


def test_q_finds_any_of_its_terms(surveys):
    assert surveys.get("stac/search?q=FIJI radar,oslo").json()["numberMatched"] == 60
    assert surveys.post("stac/search", json={"q": ["fiji"]}).json()["numberMatched"] == 40
    assert surveys.get("stac/collections/surveys/items?q=oslo").json()["numberMatched"] == 40


def test_the_openapi_document_is_labelled_with_its_version(surveys):
    response = surveys.get("stac/api")
    (link,) = (
        each for each in surveys.get("stac/").json()["links"] if each["rel"] == "service-desc"
    )
    label = f"application/vnd.oai.openapi+json;version={response.json()['openapi'][:3]}"
    assert response.headers["content-type"] == link["type"] == label
