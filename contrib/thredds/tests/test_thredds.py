import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from scanner_core import run

CATALOG = """<catalog xmlns="http://www.unidata.ucar.edu/namespaces/thredds/InvCatalog/v1.0"
  xmlns:xlink="http://www.w3.org/1999/xlink">
  <service name="all" serviceType="Compound" base="">
    <service name="dap" serviceType="OPENDAP" base="/dodsC/"/>
    <service name="http" serviceType="HTTPServer" base="/fileServer/"/>
  </service>
  <service name="latest" serviceType="Resolver" base=""/>
  <dataset name="folder">
    <metadata inherited="true"><serviceName>all</serviceName></metadata>
    <dataset name="newest" urlPath="latest.xml"><serviceName>latest</serviceName></dataset>
    {}
  </dataset>
</catalog>"""
TOP = '<dataset name="a" urlPath="x/a 1#.json"/><catalogRef xlink:href="sub/catalog.xml"/>'
SUB = """<dataset name="b"><access serviceName="http" urlPath="b.json"/>
  <date type="modified">2020-01-0{}T00:00:00.5Z</date></dataset>
  <catalogRef xlink:href="../catalog.xml"/>"""


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture
def url(project):
    project.write("site/catalog.xml", CATALOG.format(TOP))
    project.write("site/sub/catalog.xml", CATALOG.format(SUB.format(1)))
    handler = partial(Quiet, directory=project.folder / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def scan(project, uri, workflow=None, **options):
    source = {"name": "thredds", "uri": uri, "workflow": "main"} | options
    config = {"inputs": [source], "workflows": {"main": workflow or {}}, "workers": 1}
    run(project.write("scanner.yml", config))
    return sorted(body["location"] for body in project.records("assets").values())


def test_it_follows_references_and_a_loop_ends(project, url):
    files = [f"{url}/fileServer/b.json", f"{url}/fileServer/x/a%201%23.json"]
    assert scan(project, f"{url}/catalog.html") == files
    assert project.assets()["b.json"]["modified_time"] == "2020-01-01T00:00:00Z"
    assert project.failures() == []


def test_asset_scanners_options_choose_the_service(project, url):
    options = {"object_path_attr": "access_urls.OPeNDAP", "catalog_kwargs": {}}
    assert scan(project, f"{url}/catalog.xml", **options) == [f"{url}/dodsC/x/a%201%23.json"]


def test_a_service_that_no_dataset_has_is_named(project, url):
    source = {"name": "thredds", "uri": f"{url}/catalog.xml", "object_path_attr": "access_urls.WMS"}
    project.write("scanner.yml", {"inputs": [source]})
    said = project.scanner("run", "scanner.yml", status=1).stderr
    assert "services: httpserver, opendap" in " ".join(said.split())


@pytest.mark.parametrize(("content", "message"), [(None, "404"), ("<html/>", "not a THREDDS")])
def test_a_catalogue_that_cannot_be_read_removes_nothing(project, url, content, message):
    before, file = scan(project, f"{url}/catalog.xml"), project.folder / "site/sub/catalog.xml"
    file.write_text(content) if content else file.unlink()
    assert scan(project, f"{url}/catalog.xml") == before
    assert message in project.failures()[0].reason
    file.write_text(CATALOG.format(""))
    assert scan(project, f"{url}/catalog.xml") == before[1:]


def test_a_file_is_read_again_when_its_date_changes(project, url):
    pytest.importorskip("scanner_object_store")
    step = {"name": "json_extract", "inputs": {"extraction_keys": ["n"], "filter_expr": "b.json"}}
    for day in (1, 2):
        project.write("site/fileServer/b.json", f'{{"n": {day}}}')
        project.write("site/sub/catalog.xml", CATALOG.format(SUB.format(day)))
        scan(project, f"{url}/catalog.xml", {"facets": {"extraction_methods": [step]}})
        assert project.failures() == []
        assert project.assets()["b.json"]["properties"]["n"] == day
