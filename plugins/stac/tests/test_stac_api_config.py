import pytest

from scanner_core import ConfigError, load_config


def test_a_missing_file_of_certificates_is_found_before_any_work():
    output = {"name": "stac_api", "url": "https://h", "ca_certs": "missing.pem"}
    with pytest.raises(ConfigError, match=r"no file .*missing\.pem"):
        load_config({"inputs": [], "outputs": [output]})


def test_https_to_a_plain_server_is_named(archive, make_relay):
    archive.put("a")
    archive.publish_to({"name": "stac_api", "url": make_relay("").url.replace("http:", "https:")})
    assert "does not seem to speak HTTPS" in archive.problem()
