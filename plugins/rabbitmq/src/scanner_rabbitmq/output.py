"""The `rabbitmq` output."""

import attrs
import msgspec

from scanner_core import Batch, Feed, Output, Record, Size, hookimpl, option
from scanner_rabbitmq.broker import (
    Connection,
    Exchange,
    Exchanges,
    Queue,
    check_names,
    declare,
    ends,
)


@attrs.define
class RabbitOutput(Output):
    """Publishes a message for each record that is added, changed or deleted."""

    connection: Connection = option("The broker.")
    exchange: Exchanges | Exchange = option("Where messages are published.")
    queues: list[Queue] = option("Queues to declare and bind first.", [])
    routing_key: str | None = option("The routing key. Default: the record's namespace.", None)
    max_size: Size = option("A larger record is refused: the broker's max_message_size.", 1 << 24)

    hooks_version = 1
    result_version = 1

    def __attrs_post_init__(self) -> None:
        check_names(self.routing_key)
        if not all(queue.name for queue in self.queues):
            raise ValueError("each queue needs a name: a temporary one would lose the records")

    @hookimpl
    def destination(self) -> str:
        return f"{self.connection.address}/{self._target}/{self.routing_key or ''}".rstrip("/")

    @hookimpl
    def write(self, feed: Feed) -> None:
        from scanner_rabbitmq.sender import Sender

        if not feed.has_changes():
            return
        with self.connection.opened() as connection:
            declare(connection, self.queues, self.exchange)
            sender = Sender(connection)
            for batch in feed.changes():
                refused = {}
                for record in batch.records:
                    if len(message := _message(batch, record)) > self.max_size:
                        refused[record.id] = f"larger than max_size, {self.max_size:,} bytes"
                        continue
                    sender.send(
                        self._target,
                        self.routing_key or batch.namespace,
                        message,
                        content_type="application/json",
                        type=batch.namespace,
                    )
                sender.wait()
                feed.confirm(batch, refused)

    @property
    def _target(self) -> str:
        return ends(self.exchange)[0].name


def _message(batch: Batch, record: Record) -> bytes:
    if batch.deleted:
        return msgspec.json.encode({"id": record.id, "deleted": True, "body": record.body})
    return record.line().rstrip()
