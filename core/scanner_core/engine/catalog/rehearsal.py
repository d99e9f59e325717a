"""A connection whose changes are all undone, for a dry run."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from scanner_core.api.errors import ScannerError
from scanner_core.engine.catalog.database import FORMAT, Database


class Rehearsal(Database):
    """Open it `as_it_is`, and use it only inside `undone`. Other writers wait until that ends."""

    @contextmanager
    def undone(self) -> Iterator[None]:
        with super().lock("write"):
            self.execute("BEGIN IMMEDIATE")
            try:
                if self.format < FORMAT:
                    self._upgrade()
                yield
            finally:
                self._connection.rollback()

    @contextmanager
    def writing(self, *, durable: bool = False) -> Iterator[None]:
        self.execute("SAVEPOINT writing")
        try:
            yield
        except BaseException:
            if self._connection.in_transaction:
                self.execute("ROLLBACK TO writing")
            raise
        finally:
            if self._connection.in_transaction:
                self.execute("RELEASE writing")

    @contextmanager
    def lock(self, name: str, *, wait: bool = True) -> Iterator[None]:
        """Never wait: the holder may itself be waiting for this connection's write lock."""
        with ExitStack() as stack:
            try:
                stack.enter_context(super().lock(name, wait=False))
            except BlockingIOError:
                if not wait:
                    raise
                raise ScannerError("a run is in progress; try the dry run when it ends") from None
            yield
