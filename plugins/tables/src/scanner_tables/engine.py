"""A run's connection to DuckDB."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from scanner_core import ScannerError
from scanner_core.pipelines import Context

_AT_ONCE = 2048
_MOST_THREADS = 8
_MEGABYTES_A_THREAD = 160


class EngineError(ScannerError):
    """DuckDB refused a query or its data."""


def quoted(text: str) -> str:
    """Return text as an SQL literal. Names from users never appear in SQL in any other form."""
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


class Engine:
    """Works within a memory limit, and spills to the run's temporary folder past it."""

    def __init__(self, context: Context) -> None:
        import duckdb

        self.context = context
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        threads = min(cores or 1, _MOST_THREADS)
        self._megabytes = max(threads, 2) * _MEGABYTES_A_THREAD
        self._fixed_limit = os.environ.get("SCANNER_TABLES_MEMORY")
        with _translated():
            self._connection = duckdb.connect(
                config={
                    "threads": threads,
                    "memory_limit": self._fixed_limit or f"{self._megabytes}MB",
                    "temp_directory": str(context.scratch()),
                    "enable_external_file_cache": False,
                    "autoinstall_known_extensions": False,
                    "autoload_known_extensions": False,
                }
            )

    def __enter__(self) -> "Engine":
        return self

    def __exit__(self, *exception: object) -> None:
        self._connection.close()

    def batches(self, sql: str) -> Iterator[list[Any]]:
        with _translated(), self._connection.cursor() as cursor:
            cursor.execute("SET enable_progress_bar = false")
            batch = self._first_batch(cursor, sql)
            while batch:
                yield batch
                batch = cursor.fetchmany(_AT_ONCE)

    def value(self, sql: str) -> Any:
        [[[value]]] = self.batches(sql)
        return value

    def address(self, path: Path) -> str:
        """Return a literal for a file or folder. DuckDB reads * or [ in a name as a pattern."""
        link = self.context.scratch() / "data"
        link.symlink_to(path)
        return quoted(str(link))

    def _first_batch(self, cursor: Any, sql: str) -> Any:
        """DuckDB spills many rows, but holds some thousands whole: wide ones need more room."""
        import duckdb

        installed = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") // 10**6
        while True:
            try:
                return cursor.execute(sql).fetchmany(_AT_ONCE)
            except duckdb.OutOfMemoryException:
                self._megabytes *= 2
                if self._fixed_limit or self._megabytes > installed // 2:
                    raise
                cursor.execute(f"SET memory_limit = '{self._megabytes}MB'")


@contextmanager
def _translated() -> Iterator[None]:
    import duckdb

    try:
        yield
    except duckdb.OutOfMemoryException as error:
        raise ScannerError(
            "the step ran out of memory or temporary space; see SCANNER_TABLES_MEMORY and TMPDIR"
        ) from error
    except (duckdb.Error, RuntimeError) as error:
        if isinstance(error, duckdb.InterruptException) or "Query interrupted" in str(error):
            raise KeyboardInterrupt from error
        # A failure in mid-stream comes inside another, and advice on DuckDB's options after it.
        message = re.split(r"(?:^|\n)(?:Error: )?[A-Za-z ]+ Error: ", str(error))[-1]
        raise EngineError(message.partition("\n\n")[0]) from error
