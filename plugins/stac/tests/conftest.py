import socket

import pystac.validation
import pytest


@pytest.fixture
def validate(monkeypatch):
    """Have pystac validate an object against the schemas that it ships, with no network."""

    def refuse(*arguments, **options):
        raise AssertionError(f"validation asked the network for {arguments}")

    def check(stac):
        with monkeypatch.context() as patch:
            patch.setattr(socket, "getaddrinfo", refuse)
            schemas = pystac.validation.validate_dict(stac)
        assert len(schemas) == 1 + len(stac.get("stac_extensions", []))
        return stac

    return check


@pytest.fixture
def scan_real_data(project, real_data):
    """Scan the real files with the default workflow, to some outputs."""

    def scan(*outputs):
        folders = [real_data / "netcdf", real_data / "formats"]
        inputs = [{"name": "file_system", "path": str(f), "workflow": "default"} for f in folders]
        project.write("scanner.yml", {"inputs": inputs, "outputs": list(outputs)})
        project.run()
        return project.records("items")

    return scan
