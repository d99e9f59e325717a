"""The `rabbitmq` input."""

import logging
import os
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from scanner_core import (
    Checkpoint,
    Listed,
    LiveFeed,
    Part,
    Storage,
    TransientError,
    hookimpl,
    option,
)
from scanner_rabbitmq.archive import Archive, NotThere, Root, Survey
from scanner_rabbitmq.broker import Connection, Exchange, Exchanges, Queue, check_names
from scanner_rabbitmq.messages import BadMessage, read_message

if TYPE_CHECKING:
    from scanner_rabbitmq.inbox import Delivery, Inbox

_LARGEST_BATCH = 10_000
_SURVEY_PAUSE = 2
_LONGEST_PAUSE = 10

_log = logging.getLogger(__name__)


@attrs.define
class RabbitInput(LiveFeed):
    """Keeps the catalog live from messages that name files. Runs until SIGTERM.

    A message is acknowledged only when what it changed is safe on disk.
    """

    connection: Connection = option("The broker.")
    exchange: Exchanges | Exchange | None = option(
        "The exchange that the queues are bound to.", None
    )
    queues: list[Queue] = option("The queues to consume.")
    _roots: list[Path | Root] = option("The folders in which messages may name files.")
    follow_links: bool = option("Follow symbolic links to folders.", False)
    rejected_queue: str | None = option(
        "The dead-letter queue. Default: the first queue's name with .rejected.", None
    )
    batch_size: int = option("The maximum number of messages in one commit.", 500)

    hooks_version = 1
    result_version = 1

    _archive: Archive = attrs.field(init=False)
    _is_stopping: bool = attrs.field(init=False, default=False)

    def __attrs_post_init__(self) -> None:
        if not (self.queues and self._roots):
            raise ValueError("set at least one queue and one root")
        if not 1 <= self.batch_size <= _LARGEST_BATCH:
            raise ValueError(f"batch_size must be from 1 to {_LARGEST_BATCH:,}")
        self.rejected_queue = self.rejected_queue or f"{self.queues[0].name or 'scanner'}.rejected"
        check_names(self.rejected_queue)
        if self.rejected_queue in (queue.name for queue in self.queues):
            raise ValueError("rejected_queue must not be one of the queues")
        roots = [each if isinstance(each, Root) else Root(path=each) for each in self._roots]
        self._archive = Archive(roots, self.follow_links)

    @hookimpl
    def location(self) -> str:
        return f"{self.connection.address}/{','.join(queue.name for queue in self.queues)}"

    @hookimpl
    def roots(self) -> Sequence[str]:
        return [tree.location() for tree in self._archive.trees]

    @hookimpl
    def pass_over(self, paths: Sequence[Path]) -> None:
        self._archive.own = [os.path.realpath(path) for path in paths]

    @hookimpl
    def stop(self) -> None:
        self._is_stopping = True

    @hookimpl
    def list(self, part: Part | None) -> Iterator[Listed]:
        from scanner_rabbitmq.inbox import Inbox

        self._archive.check()
        has_connected, pause = False, 0.0
        while not self._is_stopping:
            try:
                with self.connection.opened() as connection:
                    rejected = str(self.rejected_queue)
                    inbox = Inbox(connection, self.queues, self.exchange, rejected, self.batch_size)
                    has_connected = True
                    _log.info("consuming from %s", self.location())
                    while not self._is_stopping:
                        yield from self._take_batch(inbox)
                        pause = 0
            except TransientError as error:
                if not has_connected:  # A wrong name or password would never come right.
                    raise
                pause = min(2 * pause or 0.5, _LONGEST_PAUSE)
                _log.warning("%s; trying again in %g s", error, pause)
                yield from self._wait(pause)

    @hookimpl
    def storage(self) -> Storage:
        return self._archive

    def _take_batch(self, inbox: "Inbox") -> Iterator[Listed]:
        batch = inbox.batch()
        while True:
            try:
                survey, bad = self._survey(batch)
                break
            except TransientError as error:
                # The batch stays in hand: a quorum queue drops a message after 20 deliveries.
                _log.warning("%s; trying again in %g s", error, _SURVEY_PAUSE)
                yield from self._wait(_SURVEY_PAUSE)
                if self._is_stopping:
                    return
        yield from survey.removals.values()
        yield from survey.entries.values()
        yield Checkpoint()
        for delivery, why in bad:
            _log.warning("set a message aside in %s: %s", self.rejected_queue, why)
            inbox.set_aside(delivery, why)
        inbox.acknowledge(batch)

    def _survey(
        self, batch: Sequence["Delivery"]
    ) -> tuple[Survey, Sequence[tuple["Delivery", str]]]:
        survey, bad, missing = Survey(self._archive), [], []
        for delivery in batch:
            try:
                survey.add(read_message(delivery.body))
            except NotThere as error:
                missing.append((delivery, error))
            except BadMessage as error:
                bad.append((delivery, str(error)))
        # A file that came and went within one batch is not a failure.
        bad += [(each, str(error)) for each, error in missing if error.uri not in survey.removals]
        return survey, bad

    def _wait(self, seconds: float) -> Iterator[Checkpoint]:
        """Outputs still catch up at checkpoints while the broker is away."""
        deadline = time.monotonic() + seconds
        while not self._is_stopping and time.monotonic() < deadline:
            yield Checkpoint()
            time.sleep(0.25)
