"""Publishes messages, and waits for the broker to confirm them."""

import threading
from time import monotonic
from typing import Any

import pika

from scanner_core import TransientError
from scanner_rabbitmq.broker import check_open

_CONFIRM_SECONDS = 300


class Sender:
    def __init__(self, connection: pika.Connection) -> None:
        self._changed = threading.Condition()
        self._unconfirmed: set[int] = set()
        self._count = 0
        self._refusal = ""
        self._channel = connection.channel()
        self._channel.add_on_return_callback(self._note_return)
        self._channel.confirm_delivery(self._note_confirm)

    def send(self, exchange: str, key: str, body: bytes, **properties: Any) -> None:
        with self._changed:
            self._count += 1
            self._unconfirmed.add(self._count)
        lasting = pika.BasicProperties(delivery_mode=pika.DeliveryMode.Persistent, **properties)
        self._channel.basic_publish(exchange, key, body, lasting, mandatory=True)

    def wait(self) -> None:
        """Return once every message so far is in a queue."""
        deadline = monotonic() + _CONFIRM_SECONDS
        with self._changed:
            while not self._changed.wait_for(lambda: not self._unconfirmed, 0.5):
                check_open(self._channel)
                if monotonic() > deadline:
                    raise TransientError(f"the broker confirmed nothing for {_CONFIRM_SECONDS} s")
        if self._refusal:
            raise TransientError(self._refusal)

    def _note_return(self, _: Any, method: Any, *message: Any) -> None:
        # This comes before the message's confirmation, and on the same thread.
        self._refusal = f"no queue takes the routing key '{method.routing_key}'; bind one"

    def _note_confirm(self, frame: Any) -> None:
        tag = frame.method.delivery_tag
        with self._changed:
            if isinstance(frame.method, pika.spec.Basic.Nack):
                self._refusal = "the broker refused a message; a queue may be full"
            if frame.method.multiple:
                self._unconfirmed = {each for each in self._unconfirmed if each > tag}
            self._unconfirmed.discard(tag)
            self._changed.notify()
