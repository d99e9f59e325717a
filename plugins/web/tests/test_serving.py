import socket
import time

import pytest


def rerun(server, workflow, mode):
    headers = {"Authorization": f"Bearer {server.token}"}
    body = {"workflow": workflow, "mode": mode}
    assert server.post("api/rerun", json=body, headers=headers).status_code == 202
    while (state := server.get("api/rerun", headers=headers).json())["running"]:
        time.sleep(0.1)
    return state


def test_a_facet_is_counted_under_every_choice_but_its_own(surveys):
    page = surveys.get("api/search?f.site=fiji&f.sensor=radar&time=2010/..").json()
    facets = {facet["name"]: dict(facet["values"]) for facet in page["facets"]}
    assert (page["total"], page["all"]) == (10, 120)
    assert facets["site"] == {"exeter": 10, "fiji": 10, "oslo": 10}
    assert facets["sensor"] == {"lidar": 10, "radar": 10}
    assert page["footprints"] == {"boxes": [[176, -20, -178, -15]], "sampled": 10, "total": 10}


def test_each_bar_counts_what_choosing_it_finds(surveys):
    for time_range in ("", "2003/2004", "2003-05/2003-06"):
        bars = surveys.get("api/search", params={"time": time_range}).json()["histogram"]
        assert sum(bar["count"] for bar in bars) > 0
        for bar in bars[:6] + bars[-2:]:
            found = surveys.get("api/search", params={"time": "{first}/{last}".format(**bar)})
            assert found.json()["total"] == bar["count"]


def test_it_listens_on_loopback_and_checks_the_host(surveys):
    assert surveys.url.startswith("http://127.0.0.1:")
    for path in ("", "api/search", "stac/"):
        assert surveys.get(path, headers={"Host": "localhost:8000"}).ok
        refused = surveys.get(path, headers={"Host": "elsewhere.example"})
        assert refused.status_code == 400
        assert "--allow-host" in refused.text


def test_other_sites_are_not_let_in(surveys):
    headers = surveys.get("stac/", headers={"Origin": "https://elsewhere.example"}).headers
    assert "access-control-allow-origin" not in headers
    assert "frame-ancestors 'none'" in headers["content-security-policy"]


def test_a_rerun_needs_the_token_and_this_site(surveys):
    right = {"Authorization": f"Bearer {surveys.token}"}
    body = {"workflow": "surveys", "mode": "index"}
    for headers in ({}, {"Authorization": "Bearer é"}, right | {"Origin": "https://other.example"}):
        assert surveys.post("api/rerun", json=body, headers=headers).status_code == 403
    assert surveys.get("api/rerun").status_code == 403
    assert surveys.get("api/rerun", headers=right).json() == {"running": False}


@pytest.mark.parametrize("path", ["scanner.yml", "scanner.db", "static/%2e%2e/app.py"])
def test_it_serves_no_file_but_its_own(surveys, path):
    assert surveys.get(path).status_code == 404


def test_a_rerun_takes_up_the_edited_config_and_reports_failures(project, serve):
    def configure(**defaults):
        step = {"name": "json_extract", "inputs": {"extraction_keys": ["site"]}}
        project.configure({"facets": {"extraction_methods": [step], "defaults": defaults}})

    project.write("data/good", '{"site": "oslo"}')
    project.write("data/bad", "{")
    configure()
    with serve(project.folder, "scanner.yml") as server:
        assert server.get("api/search").json()["total"] == 0
        (workflow,) = server.get("api/workflows").json()["workflows"]
        assert workflow["unavailable"]["raw"] == "its sources have listed no assets yet"
        project.run(status=1)
        report = server.get("api/workflows").json()
        (failure,) = report["workflows"][0]["failures"]["rows"]
        assert (failure["step"], report["other_failures"]["total"]) == ("json_extract", 0)

        configure(licence="open")
        state = rerun(server, "main", "raw")
        assert (state["summary"]["changed"], state["summary"]["failed"]) == (2, 1)
        assert server.get("api/search?f.licence=open").json()["total"] == 2
        assert "Did you mean 'main'?" in rerun(server, "mian", "index")["error"]

        project.write("scanner.yml", "password: [hunter2")
        response = server.get("api/workflows")
        assert "has a mistake" in response.json()["workflows"][0]["unavailable"]["index"]
        assert "hunter2" not in response.text


def test_it_says_why_it_cannot_start(project):
    assert "there is no catalog" in project.scanner("serve", status=2).stderr
    project.configure()
    mixed = project.scanner("serve", "scanner.yml", "--catalog", "other.db", status=2)
    assert "not other.db" in mixed.stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        busy = project.scanner("serve", "scanner.yml", "--port", taken.getsockname()[1], status=2)
    assert "Try another --port" in busy.stderr


def test_the_page_and_stac_find_an_ongoing_item_by_one_of_many_values(project, serve):
    row = '{"location": "/d/%d", "set": "a", "v": "v%d", "start_datetime": "2000", "ongoing": true}'
    project.write("rows.jsonl", "\n".join(row % (n, n) for n in range(120)))
    source = {"name": "read_json_lines", "path": "rows.jsonl"}
    project.configure({"facets": {"aggregation_facets": ["set"]}}, source)
    project.run()
    with serve(project.folder, "scanner.yml") as server:
        page = server.get("api/search?f.v=v119").json()
        query = {"filter": "v = 'v119'", "datetime": "2500-01-01T00:00:00Z"}
        stac = server.get("stac/search", params=query).json()
    assert page["total"] == len(stac["features"]) == 1
    assert page["histogram"][-1]["last"] < "2200"
