import hashlib
import os
import subprocess

import pytest

from scanner_code.indexers.ctags import Ctags
from scanner_code.indexers.language import Language
from scanner_code.indexers.mimetype import Mimetype
from scanner_core import Content, ScannerError


@pytest.fixture(autouse=True, scope="session")
def _programs():
    try:
        Mimetype().tool_version()
        Ctags().tool_version()
    except ScannerError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def index():
    """Return what an indexer says of one file."""

    def run(indexer, name, data):
        data = data.encode() if isinstance(data, str) else data
        sha1 = hashlib.sha1(data).hexdigest()
        [facts] = Mimetype().index([Content(sha1, len(data), data, "", {})])
        if isinstance(indexer, Mimetype):
            return facts
        if "language" in indexer.needs:
            facts |= run(Language(), name, data)
        if (variant := indexer.variant(name)) is None or not indexer.wants(facts):
            return {}
        return indexer.index([Content(sha1, len(data), data, variant, facts)])[0]

    return run


@pytest.fixture
def git(project):
    """Run git in the new repository `repo`."""

    def run(*arguments):
        return subprocess.check_output(
            ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org", *arguments],
            cwd=project.folder / "repo",
            env=os.environ | {"GIT_CONFIG_GLOBAL": os.devnull},
            text=True,
        ).strip()

    (project.folder / "repo").mkdir()
    run("init", "--quiet", "--initial-branch=main")
    return run


@pytest.fixture
def commit(project, git):
    """Write files into `repo`, commit everything, and return the commit's id."""

    def run(files):
        for name, content in files.items():
            project.write(f"repo/{name}", content)
        git("add", "--all")
        git("commit", "--quiet", "--message", "Change")
        return git("rev-parse", "HEAD")

    return run
