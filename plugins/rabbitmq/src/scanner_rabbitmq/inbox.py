"""The messages of one connection that are not yet acknowledged."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import monotonic
from typing import Any, NamedTuple

import pika
from pika.adapters.blocking_connection import BlockingConnection

from scanner_core import PassingError
from scanner_rabbitmq.broker import Queue, declare_queue

_GATHER_SECONDS = 0.1
_IDLE_SECONDS = 0.5


class Delivery(NamedTuple):
    tag: int
    body: bytes
    properties: pika.BasicProperties


class Inbox:
    def __init__(
        self,
        connection: BlockingConnection,
        queues: Sequence[Queue],
        exchange: str | None,
        rejected: str,
        batch_size: int,
    ) -> None:
        self._connection, self._rejected, self._size = connection, rejected, batch_size
        self._deliveries: list[Delivery] = []
        self._is_cancelled = False
        self._aside = connection.channel()
        declare_queue(self._aside, Queue(name=rejected), None)
        self._aside.confirm_delivery()
        self._channel = channel = connection.channel()
        channel.basic_qos(prefetch_count=2 * batch_size)
        channel.add_on_cancel_callback(self._note_cancel)
        for queue in queues:
            name = declare_queue(channel, queue, exchange)
            channel.basic_consume(name, self._receive, **queue.consume_kwargs)

    def batch(self) -> list[Delivery]:
        """Give the oldest messages, after a short wait for more."""
        if not self._deliveries:
            self._connection.process_data_events(_IDLE_SECONDS)
        deadline = monotonic() + _GATHER_SECONDS
        while 0 < len(self._deliveries) < self._size and (left := deadline - monotonic()) > 0:
            self._connection.process_data_events(left)
        if self._is_cancelled or not self._channel.is_open:
            raise PassingError("the broker ended the subscription")
        return self._deliveries[: self._size]

    def set_aside(self, delivery: Delivery, why: str) -> None:
        """Return once the broker has a copy, with the reason, in the queue of rejected ones."""
        properties = pika.BasicProperties(
            content_type=delivery.properties.content_type,
            headers={"scanner-reason": why[:1000]},
            delivery_mode=pika.DeliveryMode.Persistent,
        )
        self._aside.basic_publish("", self._rejected, delivery.body, properties, mandatory=True)

    def acknowledge(self, batch: Sequence[Delivery]) -> None:
        if batch:
            self._channel.basic_ack(batch[-1].tag, multiple=True)
            del self._deliveries[: len(batch)]

    @contextmanager
    def kept_alive(self) -> Iterator[None]:
        """Answer the broker's heartbeats while this thread is busy. It must not use the inbox."""
        done, failures = threading.Event(), list[Exception]()

        def listen() -> None:
            try:
                while not done.wait(_IDLE_SECONDS):
                    self._connection.process_data_events()
            except Exception as error:
                failures.append(error)

        thread = threading.Thread(target=listen, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
        if failures:
            raise failures[0]

    def _receive(self, _: Any, method: Any, properties: pika.BasicProperties, body: bytes) -> None:
        self._deliveries.append(Delivery(method.delivery_tag, body, properties))

    def _note_cancel(self, _: Any) -> None:
        self._is_cancelled = True
