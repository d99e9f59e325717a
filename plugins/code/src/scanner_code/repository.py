"""Reads a Git repository's objects with `git`, which is never allowed to run another program."""

import os
import subprocess
import tempfile
import threading
import time
import weakref
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import IO, Any, BinaryIO, NamedTuple, cast

from scanner_core import ScannerError, TransientError

_IN_MEMORY = 8_000_000
_LAST_SECOND = 253_402_300_799  # The year 9999.
_FILE_MODE = b"100"


class Blob(NamedTuple):
    path: str
    id: str
    size: int | None
    """None if the repository lacks it, as a partial clone may."""


def git_folder(path: Path) -> Path | None:
    """Return what holds the objects of a working tree or a bare repository."""
    if (path / ".git").exists():
        return path / ".git"
    return path if (path / "HEAD").is_file() and (path / "objects").is_dir() else None


class Repository:
    def __init__(self, folder: Path) -> None:
        self._command = ["git", "--no-replace-objects", f"--git-dir={folder}"]
        self._command += ["-c", "core.fsmonitor=false"]
        self._environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_")}
        # To fetch an object that it lacks, git would run the commands that its config names.
        self._environment |= {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
        self._reader: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        self._tree: tuple[str, dict[str, Blob]] = "", {}

    def commit(self, revision: str) -> str:
        """Return the id of the commit that a branch, tag or other revision names."""
        arguments = ("--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        why = f"there is no commit '{revision}'; if it was deleted, take it out of `revisions`"
        found = self._run("rev-parse", *arguments, otherwise=why)
        return found.decode().strip()

    def facets(self, commit: str) -> dict[str, Any]:
        """Return a commit's id, time, author, subject and parents."""
        # Unlike `log`, `rev-list` obeys no setting that would run a program to check signatures.
        options = ("--max-count=1", "--encoding=UTF-8", "--format=%ct%n%an%n%P%n%s")
        lines = self._run("rev-list", *options, commit, "--").decode(errors="replace").split("\n")
        seconds, author, parents, subject = lines[1:5]
        is_date = seconds.isdigit() and int(seconds) <= _LAST_SECOND
        found = {
            "commit": commit,
            "commit_time": is_date
            and time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(int(seconds))),
            "commit_author": author,
            "commit_subject": subject,
            "commit_parents": parents.split(),
        }
        return {name: value for name, value in found.items() if value}

    def references(self) -> list[str]:
        """Return the full names of the references, but for tags of a tree or a blob."""
        lines = self._run("for-each-ref", "--format=%(refname) %(objecttype) %(*objecttype)")
        rows = (line.split() for line in lines.splitlines())
        return [os.fsdecode(row[0]) for row in rows if row[-1] not in (b"tree", b"blob")]

    def commits_in(self, range: str) -> list[str]:
        """Return the ids of the commits in a range such as `v1..v2`."""
        return self._run("rev-list", "--end-of-options", range, "--").decode().split()

    def blobs(self, commit: str) -> Iterator[Blob]:
        """Return a commit's files. Links and submodules are not files."""
        for line in self._run("ls-tree", "-r", "-z", "--long", "--full-tree", commit).split(b"\0"):
            if line.startswith(_FILE_MODE):
                fields, _, path = line.partition(b"\t")
                _, _, id, size = fields.decode().split()
                yield Blob(os.fsdecode(path), id, int(size) if size.isdigit() else None)

    def find(self, revision: str, path: str) -> Blob | None:
        """Return one file of a revision as it is now. A rerun asks this of every file."""
        commit, file = self._read(f"{revision}^{{commit}}")
        file.close()
        if (tree := self._tree)[0] != commit:
            tree = self._tree = commit, {blob.path: blob for blob in self.blobs(commit)}
        return tree[1].get(path)

    def open(self, id: str) -> BinaryIO:
        return self._read(id)[1]

    def _read(self, name: str) -> tuple[str, BinaryIO]:
        with self._lock:
            if self._reader is None or self._reader.poll() is not None:
                self._reader = subprocess.Popen(
                    [*self._command, "cat-file", "--batch"],
                    env=self._environment,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                )
                self._close = weakref.finalize(self, _stop, self._reader)
            try:
                return _fetch(self._reader, name)
            except BaseException:
                # What is left of this answer must not be taken for the next.
                self._close()
                raise

    def _run(self, *arguments: str, otherwise: str = "git failed") -> bytes:
        command = [*self._command, *arguments]
        done = subprocess.run(command, env=self._environment, capture_output=True, check=False)
        if done.returncode:
            raise ScannerError(" ".join(done.stderr.decode(errors="replace").split()) or otherwise)
        return done.stdout


@lru_cache(maxsize=4)
def repository(folder: Path, process: int) -> Repository:
    """Return a repository whose one reader serves all of a process's batches."""
    return Repository(folder)


def _fetch(reader: "subprocess.Popen[bytes]", name: str) -> tuple[str, BinaryIO]:
    """Return an object's id and bytes."""
    questions, answers = cast("tuple[IO[bytes], IO[bytes]]", (reader.stdin, reader.stdout))
    os.write(questions.fileno(), os.fsencode(f"{name}\n"))
    if (header := answers.readline().split())[-2:-1] not in ([b"blob"], [b"commit"]):
        raise TransientError(f"git cannot read {name}")
    file, left = tempfile.SpooledTemporaryFile(_IN_MEMORY), int(header[2])  # noqa: SIM115
    while left and (block := answers.read(min(left, 1 << 20))):
        left -= file.write(block)
    if left or answers.read(1) != b"\n":
        file.close()
        raise TransientError(f"git returned only part of {name}")
    file.seek(0)
    return header[0].decode(), cast("BinaryIO", file)


def _stop(reader: "subprocess.Popen[bytes]") -> None:
    with reader:
        reader.kill()
