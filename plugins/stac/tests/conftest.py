import socket

import pystac.validation
import pytest

NOT_IN_PYSTAC = tuple(
    f"https://stac-extensions.github.io/{each}"
    for each in ("alternate-assets/", "cmip6/", "eo/v2", "raster/v2", "sar/v1.3")
)


@pytest.fixture
def validate(monkeypatch):
    """Have pystac validate an object against the schemas that it ships, with no network."""

    def refuse(*arguments, **options):
        raise AssertionError(f"validation asked the network for {arguments}")

    def check(stac):
        declared = stac.get("stac_extensions", [])
        shipped = [url for url in declared if not url.startswith(NOT_IN_PYSTAC)]
        with monkeypatch.context() as patch:
            patch.setattr(socket, "getaddrinfo", refuse)
            schemas = pystac.validation.validate_dict(stac | {"stac_extensions": shipped})
        assert len(schemas) == 1 + len(shipped)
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
