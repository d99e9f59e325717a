"""A real OpenSearch on loopback, for the tests and the benchmark."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path


class OpenSearch:
    """One node with data of its own. It can be killed, and started again on the same port."""

    def __init__(self, programs, java_options=("-Xmx512m", "-XX:TieredStopAtLevel=1")):
        self._prefix = Path(programs, "elasticsearch")
        self._home = self._prefix / "libexec/opensearch"
        if not self._home.is_dir():
            raise FileNotFoundError(f"{self._home} is missing; `nox -s services` installs it")
        # The package lacks this folder, and the server's user may not make it.
        (self._home / "plugins").mkdir(exist_ok=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self._folder = folder = Path(tempfile.mkdtemp(prefix="opensearch-"))
        shutil.copy(self._home / "config/log4j2.properties", folder)
        agent = f"-javaagent:{self._home}/agent/opensearch-agent.jar"
        (folder / "jvm.options").write_text("\n".join([*java_options, agent, ""]))
        (folder / "opensearch.yml").write_text(
            f"discovery.type: single-node\nnetwork.host: 127.0.0.1\nhttp.port: {port}\n"
            f"path.data: {folder}/data\npath.logs: {folder}/logs\n"
            "cluster.routing.allocation.disk.threshold_enabled: false\n"
        )
        # It refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        self.kill()
        shutil.rmtree(self._folder)

    def start(self):
        environment = {
            "PATH": os.environ["PATH"],
            "OPENSEARCH_JAVA_HOME": str(self._prefix / "lib/jvm"),
            "OPENSEARCH_PATH_CONF": str(self._folder),
            "OPENSEARCH_TMPDIR": str(self._folder),
        }
        with (log := self._folder / "output.log").open("wb") as output:
            self._process = subprocess.Popen(
                [self._home / "bin/opensearch"],
                env=environment,
                cwd=self._folder,
                user=self._user,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        deadline = time.monotonic() + 300
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                urllib.request.urlopen(f"{self.url}/_cluster/health?wait_for_status=yellow").close()
                return
            except OSError:
                time.sleep(0.2)
        raise RuntimeError(f"OpenSearch did not start:\n{log.read_text()[-3000:]}")

    def kill(self):
        self._process.kill()
        self._process.wait()
