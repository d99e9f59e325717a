"""Compares a worker's plugins with the coordinator's."""

import subprocess
import sys
from collections.abc import Mapping

import msgspec

from scanner_core import ConfigError, code_version

Versions = Mapping[tuple[str, str], str]


def differences(wanted: Versions) -> list[str]:
    """Ask a new process, as a Dask worker may have outlived an upgrade of what it imported."""
    code = f"import sys; sys.path[:] = {sys.path}; from {__name__} import _answer; _answer()"
    question = msgspec.json.encode(list(wanted.items()))
    asked = subprocess.run([sys.executable, "-c", code], input=question, capture_output=True)
    if asked.returncode:
        return [f"it cannot run Scanner: {asked.stderr.decode(errors='replace').strip()[-300:]}"]
    # A plugin may print as it loads.
    return msgspec.json.decode(asked.stdout.splitlines()[-1], type=list[str])


def _answer() -> None:
    found = []
    for (kind, name), version in msgspec.json.decode(sys.stdin.buffer.read()):
        label = "Scanner" if kind == "executor" else f"the {kind.replace('_', ' ')} '{name}'"
        try:
            if code_version(kind, name) != version:
                found.append(f"it has another version of {label}, or of a library that it uses")
        except ConfigError as error:
            found.append(str(error))
    sys.stdout.write(f"\n{msgspec.json.encode(list(dict.fromkeys(found))).decode()}\n")
