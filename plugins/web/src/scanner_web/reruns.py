"""Runs one rerun at a time in a child process, since a server's threads make forking unsafe."""

import os
import signal
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from scanner_core import Body, Config, ConfigError, Summary, load_config, reason, rerun, to_time
from scanner_core.cli import start_logging

OTHER_CATALOG = "the config now names another catalog. Start `scanner serve` again to see that one"
_SECONDS_BETWEEN_REPORTS = 0.1


class Reruns:
    def __init__(self, config: Path, catalog: Path) -> None:
        self.config, self._catalog = config, catalog
        self.state: Body = {"running": False}
        """Of the latest rerun: its `stage` and `summary` so far, or its `error`."""
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None

    def start(self, workflow: str, mode: str) -> bool:
        """Start a rerun, and return True. If one is running, return False."""
        with self._lock:
            if self.state["running"]:
                return False
            reading, writing = os.pipe()
            # -P keeps the files of the current folder from being imported.
            command = [sys.executable, "-P", "-m", __name__, str(self.config), str(self._catalog)]
            try:
                self._child = subprocess.Popen(
                    [*command, mode, str(writing), msgspec.json.encode(workflow)],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    pass_fds=[writing],
                )
            finally:
                os.close(writing)
            self.state = {"running": True, "workflow": workflow, "mode": mode, "stage": "starting"}
            self.state["started"] = to_time(datetime.now(UTC))
            threading.Thread(target=self._follow, args=(self._child, reading), daemon=True).start()
            return True

    def stop(self) -> None:
        if self._child:
            self._child.send_signal(signal.SIGINT)
            self._child.wait()

    def _follow(self, child: subprocess.Popen[bytes], reading: int) -> None:
        with open(reading, "rb") as lines:
            for line in lines:
                if line.endswith(b"\n"):
                    self.state = self.state | msgspec.json.decode(line)
        status = child.wait()
        ended = {"error": f"the rerun's process ended with status {status}"} if status else {}
        self.state = ended | self.state | {"running": False}


def has_other_catalog(config: Config, served: Path) -> bool:
    return config.catalog.resolve() != served.resolve()


def _perform(config_file: str, catalog: str, workflow: str, mode: Any, pipe: BinaryIO) -> None:
    reported = 0.0

    def report(**news: object) -> None:
        pipe.write(msgspec.json.encode(news) + b"\n")
        pipe.flush()

    def progress(summary: Summary, stage: str) -> None:
        nonlocal reported
        if stage != "scanning" or time.monotonic() - reported > _SECONDS_BETWEEN_REPORTS:
            reported = time.monotonic()
            report(stage=stage, summary=summary)

    try:
        if has_other_catalog(config := load_config(config_file), Path(catalog)):
            raise ConfigError(OTHER_CATALOG)
        start_logging(config.logging)
        report(stage="done", summary=rerun(config, workflow, mode, progress=progress))
    except KeyboardInterrupt:
        report(error="it was interrupted")
    except Exception as error:
        report(error=reason(error))


if __name__ == "__main__":
    config_path, served, named_mode, descriptor, name = sys.argv[1:]
    with open(int(descriptor), "wb") as parent:
        _perform(config_path, served, msgspec.json.decode(name), named_mode, parent)
