"""The options that the input and the output share, and the connection that they describe."""

import gc
import logging
import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import attrs

from scanner_core import PassingError, option, reason

if TYPE_CHECKING:
    import pika

NOT_FOUND = 404


@attrs.frozen
class Connection:
    host: str = option("The broker's name or address.")
    port: int | None = option("Default: 5672, or 5671 with TLS.", None)
    user: str = option("The user.", "guest")
    password: str = option("The user's password.", "guest", secret=True)
    vhost: str = option("The virtual host.", "/")
    tls: bool = option("Encrypt, and check the broker's certificate.", False)
    ca_file: Path | None = option("Trust these certificates, and use TLS.", None)
    kwargs: dict[str, Any] = option("Further arguments for pika's ConnectionParameters.", {})

    def __attrs_post_init__(self) -> None:
        if "/" in self.host or "@" in self.host:
            raise ValueError("the host is a name alone; give port, user and password beside it")
        if self.kwargs:
            try:
                self._parameters()
            except TypeError as error:
                raise ValueError(f"kwargs: {error}") from error

    @property
    def address(self) -> str:
        return f"amqp://{self.host}:{self._port}/{quote(self.vhost, safe='')}"

    @contextmanager
    def opened(self) -> Iterator["pika.Connection"]:
        """Connect. Any failure of the broker or the network is a PassingError."""
        import pika

        # Only a collection frees the descriptors of pika's earlier connections.
        gc.collect()
        # pika logs a traceback for each failure that it also raises.
        logging.getLogger("pika").setLevel(logging.CRITICAL)
        try:
            connection = pika.Connection(self._parameters())
        except Exception as error:
            raise PassingError(f"cannot connect to {self.address}: {_cause(error)}") from error
        try:
            yield connection
        except (pika.exceptions.AMQPError, TimeoutError) as error:
            raise PassingError(f"{self.address}: {_cause(error)}") from error
        finally:
            connection.abort()

    @property
    def _port(self) -> Any:
        return self.port or self.kwargs.get("port") or (5671 if self.tls or self.ca_file else 5672)

    def _parameters(self) -> "pika.ConnectionParameters":
        import pika

        given: dict[str, Any] = {"blocked_connection_timeout": 300} | self.kwargs
        if self.tls or self.ca_file:
            context = ssl.create_default_context(cafile=self.ca_file)
            given["ssl_options"] = pika.SSLOptions(context, self.host)
        return pika.ConnectionParameters(
            host=self.host,
            virtual_host=self.vhost,
            credentials=pika.PlainCredentials(self.user, self.password),
            **given | {"port": self._port},
        )


@attrs.frozen
class Exchange:
    name: str = option("The exchange's name.")
    type: str = option("fanout, topic, direct or headers; used if it must be made.", "topic")


@attrs.frozen
class Exchanges:
    destination_exchange: Exchange = option("Queues are bound to this.", also=["dest_exchange"])
    source_exchange: Exchange | None = option("This is bound to that.", None)


@attrs.frozen
class Queue:
    name: str = option("The queue's name. Default: a temporary one, named by the broker.", "")
    kwargs: dict[str, Any] = option("Arguments for pika's queue_declare.", {})
    bind_kwargs: dict[str, Any] = option("Arguments for pika's queue_bind.", {})
    consume_kwargs: dict[str, Any] = option("Arguments for pika's basic_consume.", {})

    def __attrs_post_init__(self) -> None:
        if self.consume_kwargs.get("auto_ack"):
            raise ValueError("auto_ack would lose messages in a crash; leave it out")
        for name, known in _ARGUMENTS.items():
            if unknown := sorted(getattr(self, name).keys() - known):
                raise ValueError(f"{name} takes {', '.join(known)}, and not {unknown[0]}")


_ARGUMENTS = {
    "kwargs": ("durable", "exclusive", "auto_delete", "passive", "arguments"),
    "bind_kwargs": ("routing_key", "arguments"),
    "consume_kwargs": ("auto_ack", "exclusive", "consumer_tag", "arguments"),
}


def declare_exchanges(connection: "pika.Connection", given: Exchanges | Exchange) -> str:
    """Make the exchanges that are missing, and give the name of the one that queues bind to."""
    exchanges = given if isinstance(given, Exchanges) else Exchanges(destination_exchange=given)
    source, destination = exchanges.source_exchange, exchanges.destination_exchange
    with closing(connection.channel()) as channel:
        for each in filter(None, (source, destination)):
            if not _exists(connection, "exchange_declare", each.name):
                channel.exchange_declare(each.name, each.type, durable=True)
        if source:
            channel.exchange_bind(destination.name, source.name)
    return destination.name


def declare_queue(connection: "pika.Connection", queue: Queue, exchange: str | None) -> str:
    """Make a queue if it is missing, bind it, and give its name."""
    name = queue.name
    with closing(connection.channel()) as channel:
        if not (name and _exists(connection, "queue_declare", name)):
            settings: dict[str, Any] = {"durable" if name else "exclusive": True} | queue.kwargs
            name = str(channel.queue_declare(name, **settings).method.queue)
        if exchange:
            key = str(queue.bind_kwargs.get("routing_key", "#"))
            channel.queue_bind(name, exchange, key, queue.bind_kwargs.get("arguments"))
    return name


def _exists(connection: "pika.Connection", declare: str, name: str) -> bool:
    """What exists is used as it is: declaring it with other settings would be refused."""
    from pika.exceptions import ChannelClosedByBroker

    try:
        with closing(connection.channel()) as channel:
            getattr(channel, declare)(name, passive=True)
    except ChannelClosedByBroker as error:
        if error.reply_code != NOT_FOUND:
            raise
        return False
    return True


def _cause(error: BaseException) -> str:
    """pika wraps a cause in several errors that have no words of their own."""
    inner = getattr(error, "exception", None) or next(iter(error.args), None)
    if isinstance(inner, BaseException):
        return _cause(inner)
    return getattr(error, "reply_text", None) or (
        inner if isinstance(inner, str) else reason(error)
    )
