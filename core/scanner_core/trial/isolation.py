"""Traces in another process where steps read content, so that a hang or crash has a name."""

import os
import signal
from collections.abc import Iterator, MutableSequence, Sequence
from typing import TYPE_CHECKING, Any, cast

from scanner_core.errors import ScannerError, reason
from scanner_core.hooks.inputs import Entry
from scanner_core.redaction import keep_secret, known_secrets
from scanner_core.trial.tracing import Trace, trace
from scanner_core.values.uris import split_uri
from scanner_core.workflow.asset import Asset, Failure
from scanner_core.workflow.plan import OUTSIDE_STEPS
from scanner_core.workflow.source import Source

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_SECONDS_TO_LEAVE = 2


def trace_all(source: Source, assets: Sequence[Asset], timeout: float) -> Iterator[Trace]:
    """Trace each asset. A step that ends its process or runs out of time fails that asset."""
    child = None
    try:
        for asset in assets:
            folder = split_uri(asset.uri)[0]
            if not source.plan(folder, asset.entry).reads:
                yield trace(source, asset)
                continue
            blocked: dict[int, Failure] = {}
            while True:
                child = child or _Child(source)
                if isinstance(result := child.ask((folder, asset.entry, blocked), timeout), Trace):
                    yield result
                    break
                step, child = child.marker[0], None
                if step in blocked:
                    raise ScannerError(f"{asset.uri}: {result}")
                blocked[step] = Failure("read", result)
    finally:
        if child:
            child.end(patience=_SECONDS_TO_LEAVE)


class _Child:
    def __init__(self, source: Source) -> None:
        import multiprocessing

        # Listing may have started threads, which a fork would lose.
        context = multiprocessing.get_context("spawn")
        self.marker: Any = context.RawArray("q", [OUTSIDE_STEPS])
        self._line, theirs = context.Pipe()
        arguments = (theirs, source, known_secrets(), self.marker)
        self._process = context.Process(target=_serve, args=arguments)
        with theirs:
            self._process.start()
        self._line.recv()  # Starting up is no part of the first asset's time.

    def ask(self, job: tuple[str, Entry, dict[int, Failure]], timeout: float) -> Trace | str:
        """Give the trace; or end the process, and say why."""
        self._line.send(job)
        try:
            if not self._line.poll(timeout):
                self.end()
                return f"timed out after {timeout:g} s"
            result: Trace | ScannerError = self._line.recv()
        except (EOFError, ConnectionError):
            code = self.end(patience=_SECONDS_TO_LEAVE)
            ending = f"signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"status {code}"
            return f"ended its process with {ending}"
        if isinstance(result, ScannerError):
            raise result
        return result

    def end(self, patience: float = 0) -> int:
        self._line.close()
        self._process.join(patience)
        try:
            os.killpg(cast("int", self._process.pid), signal.SIGKILL)
        except (ProcessLookupError, PermissionError):
            self._process.kill()
        self._process.join()
        return self._process.exitcode or 0


def _serve(
    line: "Connection", source: Source, secrets: list[str], marker: MutableSequence[int]
) -> None:
    # Its own group lets a kill reach the programs that it runs. Standard output is the report's.
    os.setpgid(0, 0)
    os.dup2(2, 1)
    keep_secret(secrets)
    line.send(None)
    while True:
        try:
            folder, entry, blocked = line.recv()
        except EOFError:
            return
        try:
            line.send(trace(source, source.asset(folder, entry), marker, blocked))
        except Exception as error:
            line.send(ScannerError(reason(error)))
