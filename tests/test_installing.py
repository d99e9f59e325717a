"""The project works outside its checkout."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.install
CHECKOUT = Path(__file__).parents[1]


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_plain_pip_installs_a_working_command(tmp_path, origin):
    def call(*command):
        return subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE).stdout

    call(sys.executable, "-m", "venv", "env")
    pip, scanner = tmp_path / "env/bin/pip", tmp_path / "env/bin/scanner"
    if origin == "wheel":
        call(pip, "wheel", "--no-deps", "--wheel-dir", "wheels", CHECKOUT)
        call(pip, "install", *tmp_path.glob("wheels/*.whl"))
    else:
        url = f"git+{CHECKOUT.as_uri()}"
        call(pip, "install", url, f"{url}#subdirectory=contrib/iso19115")
    shutil.copytree(CHECKOUT / "examples", tmp_path / "examples")
    assert len(call(scanner, "run", "examples/flights.yml").splitlines()) == 3
    plugins = json.loads(call(scanner, "plugins", "list", "--json"))
    assert not [each for each in plugins if each["error"]]
    assert any(each["name"] == "iso19115" for each in plugins) == (origin == "git")
