"""The `rabbitmq` output."""

from typing import Any

import attrs
import msgspec

from scanner_core import Batch, Feed, Output, Record, ScannerError, hookimpl, option
from scanner_rabbitmq.broker import (
    Connection,
    Exchange,
    Exchanges,
    Queue,
    declare_exchanges,
    declare_queue,
)


@attrs.define
class RabbitOutput(Output):
    """Publishes a message for each record that is added, changed or deleted."""

    connection: Connection = option("The broker.")
    exchange: Exchanges | Exchange = option("Where messages are published.")
    queues: list[Queue] = option("Queues to make and bind first.", [])
    routing_key: str | None = option("Default: the record's namespace.", None)

    def __attrs_post_init__(self) -> None:
        if not all(queue.name for queue in self.queues):
            raise ValueError("each queue needs a name: a temporary one would lose the records")

    @hookimpl
    def destination(self) -> str:
        return f"{self.connection.address}/{self._target}/{self.routing_key or ''}".rstrip("/")

    @hookimpl
    def write(self, feed: Feed) -> None:
        import pika

        if not feed.has_changes():
            return
        with self.connection.opened() as connection:
            exchange, channel = declare_exchanges(connection, self.exchange), connection.channel()
            for queue in self.queues:
                declare_queue(channel, queue, exchange)
            returned = list[Any]()
            channel.add_on_return_callback(lambda *message: returned.append(message))
            # A transaction confirms a batch in one round trip; pika's confirms take one a message.
            channel.tx_select()
            for batch in feed.changes():
                key = self.routing_key or batch.namespace
                for record in batch.records:
                    properties = pika.BasicProperties(
                        content_type="application/json",
                        delivery_mode=pika.DeliveryMode.Persistent,
                        message_id=record.id,
                        type=batch.namespace,
                    )
                    body = _message(batch, record)
                    channel.basic_publish(self._target, key, body, properties, mandatory=True)
                channel.tx_commit()
                connection.process_data_events()
                if returned:
                    raise ScannerError(f"no queue takes the routing key '{key}'; bind one")
                feed.confirm(batch)

    @property
    def _target(self) -> str:
        if isinstance(self.exchange, Exchange):
            return self.exchange.name
        return (self.exchange.source_exchange or self.exchange.destination_exchange).name


def _message(batch: Batch, record: Record) -> bytes:
    if batch.deleted:
        return msgspec.json.encode({"id": record.id, "deleted": True, "body": record.body})
    return record.line().rstrip()
