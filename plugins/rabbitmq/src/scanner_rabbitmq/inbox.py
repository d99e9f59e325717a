"""The messages of one connection that are not yet acknowledged."""

from collections.abc import Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any, NamedTuple

import pika

from scanner_core import TransientError
from scanner_rabbitmq.broker import Exchange, Exchanges, Queue, check_open, declare
from scanner_rabbitmq.sender import Sender

_GATHER_SECONDS = 0.1
_IDLE_SECONDS = 0.5


class Delivery(NamedTuple):
    tag: int
    body: bytes


class Inbox:
    def __init__(
        self,
        connection: pika.Connection,
        queues: Sequence[Queue],
        exchanges: Exchanges | Exchange | None,
        rejected: str,
        batch_size: int,
    ) -> None:
        self._rejected, self._size = rejected, batch_size
        self._deliveries: SimpleQueue[Delivery] = SimpleQueue()
        self._is_cancelled = False
        declare(connection, [Queue(name=rejected)], None)
        self._sender = Sender(connection)
        self._channel = channel = connection.channel()
        channel.basic_qos(prefetch_count=2 * batch_size)
        channel.add_on_cancel_callback(self._note_cancel)
        for queue, name in zip(queues, declare(connection, queues, exchanges), strict=True):
            channel.basic_consume(name, self._receive, **queue.consume_kwargs)

    def batch(self) -> list[Delivery]:
        """Return the oldest messages, after a short wait for more."""
        check_open(self._channel)
        if self._is_cancelled:
            raise TransientError("the broker ended the subscription")
        batch = []
        with suppress(Empty):
            batch.append(self._deliveries.get(timeout=_IDLE_SECONDS))
            deadline = monotonic() + _GATHER_SECONDS
            while len(batch) < self._size:
                batch.append(self._deliveries.get(timeout=max(deadline - monotonic(), 0)))
        return batch

    def set_aside(self, delivery: Delivery, why: str) -> None:
        # Headers must fit in one frame, which may be as small as 4,096 bytes.
        brief = why if len(why) <= 900 else f"{why[:450]}…{why[-450:]}"
        self._sender.send("", self._rejected, delivery.body, headers={"scanner-reason": brief})

    def acknowledge(self, batch: Sequence[Delivery]) -> None:
        """Do so once the broker holds the copies of those that were set aside."""
        if batch:
            self._sender.wait()
            self._channel.basic_ack(batch[-1].tag, multiple=True)

    def _receive(self, channel: Any, method: Any, properties: Any, body: bytes) -> None:
        self._deliveries.put(Delivery(method.delivery_tag, body))

    def _note_cancel(self, frame: Any) -> None:
        self._is_cancelled = True
