import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
import requests
import yaml

NAME = (
    r"/(?P<site>[^/_]+)_(?P<sensor>[a-z]+)_(?P<datetime>\d{8})"
    r"_(?P<w>-?\d+)_(?P<s>-?\d+)_(?P<e>-?\d+)_(?P<n>-?\d+)"
)
QUIET = "gpu quic background-networking component-update sync"
BOXES = {"exeter": "-4_50_-3_51", "fiji": "176_-20_-178_-15", "oslo": "10_59_11_60"}


@contextmanager
def serving(folder, *arguments, **options):
    command = [Path(sys.executable).with_name("scanner"), "serve", *arguments, "--port", "0"]
    with subprocess.Popen(
        command, cwd=folder, stderr=subprocess.PIPE, text=True, **options
    ) as process:
        try:
            said = ""
            while "Ctrl+C" not in said and (line := process.stderr.readline()):
                said += line
            assert "Ctrl+C" in said, said
            url, token = re.search(r"http://\S+", said)[0], re.search(r"token=(\S+)", said)
            yield SimpleNamespace(
                url=url,
                token=token and token[1],
                get=lambda path, **options: requests.get(url + path, timeout=60, **options),
                post=lambda path, **options: requests.post(url + path, timeout=60, **options),
            )
        finally:
            process.send_signal(signal.SIGINT)
            rest = process.communicate(timeout=60)[1]
    assert process.returncode == 0, rest
    assert "Traceback" not in rest, rest


@pytest.fixture(scope="session")
def serve():
    """Return a context manager that runs `scanner serve` in a folder."""
    return serving


@pytest.fixture(scope="session")
def surveys(tmp_path_factory):
    """A server of 120 listed surveys: 3 sites, 2 sensors, and 1 June of each year from 2000."""
    folder = tmp_path_factory.mktemp("surveys")
    names = [
        f"/archive/{site}_{sensor}_{year}0601_{box}.{suffix}"
        for site, box in BOXES.items()
        for sensor in ("lidar", "radar")
        for year in range(2000, 2020)
        for suffix in ("dat", "log")
    ]
    (folder / "listing.txt").write_text("\n".join(names))
    facets = {
        "extraction_methods": [
            {"name": "regex", "inputs": {"regex": NAME}},
            {"name": "regex", "inputs": {"regex": r"_(?P<year>\d{4})0601"}},
            {"name": "stac_bbox", "inputs": {"key_list": list("wsen")}},
        ],
        "aggregation_facets": ["site", "sensor", "year"],
    }
    config = {
        "workflows": {"surveys": {"facets": facets}},
        "inputs": [{"name": "text_file", "path": "listing.txt", "workflow": "surveys"}],
    }
    (folder / "scanner.yml").write_text(yaml.safe_dump(config))
    run = [sys.executable, "-m", "scanner_core", "run", "scanner.yml"]
    subprocess.run(run, cwd=folder, check=True, capture_output=True)
    with serving(folder, "scanner.yml") as server:
        yield server


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "install Chromium: nox -s system"
    flags = ["--no-first-run", *(f"--disable-{name}" for name in QUIET.split())]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    return expect


@pytest.fixture
def tab_to(page):
    """Return a function that presses Tab until an element has the focus."""

    def tab_to(locator):
        locator.wait_for()
        for _ in range(120):
            if locator.evaluate("element => element === document.activeElement"):
                return
            page.keyboard.press("Tab")
        pytest.fail(f"the Tab key does not reach {locator}")

    return tab_to


@pytest.fixture
def page(browser):
    """A page that must neither throw nor load anything from elsewhere."""
    errors, hosts = [], set()
    with browser.new_page() as page:
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: hosts.add(urlsplit(request.url).hostname))
        yield page
    assert (errors, hosts) == ([], {"127.0.0.1"})
