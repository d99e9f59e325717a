"""One server for an archive that is split into catalogs."""

import json

from scanner_core import load_config, run


def test_the_page_and_the_api_show_two_catalogs_as_one(project, serve):
    for name, years in {"a": (2000, 2002, 2004), "b": (2001, 2003, 2004)}.items():
        rows = [
            {"location": f"/{name}/{year}", "year": year, "datetime": f"{year}-01-01", "part": name}
            for year in years
        ]
        project.write(f"{name}.jsonl", "\n".join(map(json.dumps, rows)))
        config = {
            "inputs": [{"name": "read_json_lines", "path": f"{name}.jsonl", "workflow": "main"}],
            "workflows": {"main": {"facets": {"aggregation_facets": ["year"]}}},
            "workers": 1,
        }
        run(load_config(project.write(f"{name}.yml", config)))

    with serve(project.folder, "b.yml", "a.yml") as server:
        page = server.get("api/search").json()
        facets = {each["name"]: dict(each["values"]) for each in page["facets"]}
        assert (page["total"], facets["part"]) == (5, {"a": 2, "b": 3})
        (asset,) = server.get("api/item?id=main.2002").json()["assets"]["rows"]
        assert asset["body"]["location"] == "/a/2002"

        (collection,) = server.get("stac/collections").json()["collections"]
        (interval,) = collection["extent"]["temporal"]["interval"]
        assert [time[:4] for time in interval] == ["2000", "2004"]
        assert server.get("stac/collections/main/items/main.2000").ok

        found, url = [], "stac/search?limit=2&sortby=-year"
        while url:
            reply = server.get(url).json()
            assert reply["numberMatched"] == 5
            found += [
                asset["href"] for each in reply["features"] for asset in each["assets"].values()
            ]
            links = {link["rel"]: link["href"] for link in reply["links"]}
            url = links.get("next", "").removeprefix(server.url)
        assert found == [f"file:///{n}" for n in ("b/2004", "b/2003", "a/2002", "b/2001", "a/2000")]
        assert server.get("api/workflows").json()["catalog"].endswith("b.db")
