import base64
import socket

import pytest

from scanner_core import ConfigError, load_config


def plugin(index="items", **connection):
    index = {"name": index} if isinstance(index, str) else index
    return {"name": "elasticsearch", "connection_kwargs": connection, "index": index}


@pytest.mark.parametrize(
    ("connection", "server"),
    [
        ({"hosts": ["host1"], "use_ssl": True}, "https://host1:9200"),
        ({"hosts": "HOST1:9201"}, "http://host1:9201"),
        ({"hosts": ["https://me:secret@host1/es/"]}, "https://host1:443/es"),
        ({"hosts": ["host1"], "port": 443, "scheme": "https"}, "https://host1:443"),
        ({"hosts": [{"host": "::1", "port": 1, "url_prefix": "es"}]}, "http://[::1]:1/es"),
    ],
)
def test_a_host_is_known_by_its_full_url_without_credentials(connection, server):
    (sink,) = load_config({"inputs": [], "outputs": [plugin(**connection)]}).outputs
    assert sink.destination == f"{server}/items"


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (plugin("Items", hosts=["h"]), "no index name"),
        (plugin("Été", hosts=["h"]), "no index name"),
        (plugin("a,*", hosts=["h"]), "no index name"),
        (plugin(hosts=[]), "hosts is empty"),
        (plugin(hosts=["ftp://h"]), "no host name"),
        (plugin(hosts=["h"], ca_certs=__file__), "ca_certs needs HTTPS"),
        (plugin(hosts=["https://h"], client_cert="missing.pem"), "no file .*missing.pem"),
        (plugin(hosts=["https://h", "i"]), "mixes http and https"),
        (plugin(hosts=["h"], use_sll=True), "Did you mean 'use_ssl'"),
        (plugin({"name": "a", "mapping": "missing.json"}, hosts=["h"]), "cannot read the mapping"),
    ],
)
def test_mistakes_are_found_before_any_work(output, message):
    with pytest.raises(ConfigError, match=message):
        load_config({"inputs": [], "outputs": [output]})


def test_one_index_as_input_and_output_is_refused():
    output = plugin(hosts=["http://me:secret@host1:9200/"]) | {"name": "opensearch"}
    with pytest.raises(ConfigError, match="both an input and an output"):
        load_config({"inputs": [plugin(hosts=["host1"])], "outputs": [output]})


@pytest.mark.parametrize("name", ["elasticsearch", "opensearch"])
def test_a_server_that_is_down_fails_the_output_but_not_the_scan(archive, name):
    archive.put("a")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{closed.getsockname()[1]}"
        archive.publish_to(plugin(hosts=[host]) | {"name": name, "patience": 0})
        assert "cannot reach the server" in archive.problem()
    assert set(archive.project.assets()) == {"a"}


@pytest.mark.parametrize("name", ["elasticsearch", "opensearch"])
def test_a_password_in_the_url_is_sent_and_never_shown(archive, make_relay, name):
    relay = make_relay("")
    relay.handle = lambda request: (
        401,
        {"content-type": "text/plain"},
        f"bad {request.headers['authorization']}".encode(),
    )
    archive.put("a")
    url = relay.url.replace("//", "//me:p%40ssword@")
    archive.publish_to(plugin(hosts=[url]) | {"name": name})
    problem, encoded = archive.problem(), base64.b64encode(b"me:p@ssword").decode()
    assert relay.requests[0].headers["authorization"] == f"Basic {encoded}"
    assert "401" in problem
    assert "ssword" not in problem
    assert encoded not in problem


@pytest.mark.parametrize("name", ["elasticsearch", "opensearch"])
def test_https_to_a_plain_server_is_named_and_the_warning_is_plain(archive, make_relay, name):
    archive.put("a")
    host = make_relay("").url.replace("http:", "https:")
    archive.publish_to(plugin(hosts=[host], verify_certs=False) | {"name": name})
    problem = archive.problem()
    assert "does not seem to speak HTTPS" in problem
    assert f"the certificate of {host} is not checked" in problem
    assert ".py:" not in problem


@pytest.mark.parametrize("name", ["elasticsearch", "opensearch"])
@pytest.mark.parametrize("media_type", ["text/html", "application/json"])
def test_a_log_in_page_in_place_of_the_server_is_named(project, make_relay, name, media_type):
    relay = make_relay("")
    headers = {"content-type": media_type, "x-elastic-product": "Elasticsearch"}
    relay.handle = lambda request: (200, headers, b"<html>Log in</html>")
    project.write("scanner.yml", {"inputs": [plugin(hosts=[relay.url]) | {"name": name}]})
    said = project.scanner("run", "scanner.yml", status=1).stderr
    assert "not that of a search server" in " ".join(said.split())
