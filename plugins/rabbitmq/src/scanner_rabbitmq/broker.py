"""The options that the input and the output share, and the connection that they describe."""

import gc
import logging
import ssl
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import attrs

from scanner_core import TransientError, option, reason

if TYPE_CHECKING:
    import pika
    from pika.adapters.thread_safe_connection import Channel

_NOT_FOUND = 404
_LONGEST_NAME = 255
_EVERY_KEY = "#"
_NOT_TLS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE")
_DEFAULTS = {
    "blocked_connection_timeout": 300,
    # The most that a broker takes. pika hangs up on a larger message, each time that it comes.
    "max_inbound_message_body_size": 512 << 20,
}

_log = logging.getLogger(__name__)


@attrs.frozen
class Connection:
    host: str = option("The broker's name or address.")
    port: int | None = option("The port. Default: 5672, or 5671 with TLS.", None)
    user: str = option("The user.", "guest")
    password: str = option("The user's password.", "guest", secret=True)
    vhost: str = option("The virtual host.", "/")
    tls: bool = option("Encrypt, and check the broker's certificate.", False)
    ca_certs: Path | None = option("Trust these certificates, and use TLS.", None)
    kwargs: dict[str, Any] = option("Further arguments for pika's ConnectionParameters.", {})

    def __attrs_post_init__(self) -> None:
        if "/" in self.host or "@" in self.host:
            raise ValueError("the host is a name alone; set port, user and password beside it")
        if self.ca_certs and not self.ca_certs.is_file():
            raise ValueError(f"ca_certs: there is no file {self.ca_certs}")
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
        """Connect. Any failure of the broker or the network is a TransientError."""
        import pika

        # Only a collection frees the descriptors of pika's earlier connections.
        gc.collect()
        # pika logs a traceback for each failure that it also raises.
        logging.getLogger("pika").setLevel(logging.CRITICAL)
        try:
            connection = pika.Connection(self._parameters())
        except Exception as error:
            raise TransientError(f"cannot connect to {self.address}: {_cause(error)}") from error
        try:
            connection.add_on_connection_blocked_callback(self._note_block)
            yield connection
        except (pika.exceptions.AMQPError, TimeoutError) as error:
            raise TransientError(f"{self.address}: {_cause(error)}") from error
        finally:
            connection.abort()

    def _note_block(self, _: Any, frame: Any) -> None:
        _log.warning("waiting: %s takes no messages, being %s", self.address, frame.method.reason)

    @property
    def _port(self) -> Any:
        return self.port or self.kwargs.get("port") or (5671 if self.tls or self.ca_certs else 5672)

    def _parameters(self) -> "pika.ConnectionParameters":
        import pika

        given: dict[str, Any] = _DEFAULTS | self.kwargs
        if self.tls or self.ca_certs:
            context = ssl.create_default_context(cafile=self.ca_certs)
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

    def __attrs_post_init__(self) -> None:
        if not self.name:
            raise ValueError("an exchange needs a name: the default exchange cannot be declared")
        check_names(self.name)


@attrs.frozen
class Exchanges:
    destination_exchange: Exchange = option(
        "The exchange that queues are bound to.", also=["dest_exchange"]
    )
    source_exchange: Exchange | None = option(
        "The source exchange, bound to the destination exchange.", None
    )


@attrs.frozen
class Queue:
    name: str = option("The queue's name. Default: a temporary one, named by the broker.", "")
    kwargs: dict[str, Any] = option("Arguments for pika's queue_declare.", {})
    bind_kwargs: dict[str, Any] = option("Arguments for pika's queue_bind.", {})
    consume_kwargs: dict[str, Any] = option("Arguments for pika's basic_consume.", {})

    def __attrs_post_init__(self) -> None:
        check_names(self.name, self.key)
        if self.consume_kwargs.get("auto_ack"):
            raise ValueError("auto_ack would lose messages in a crash; leave it out")
        for name, known in _ARGUMENTS.items():
            if unknown := sorted(getattr(self, name).keys() - known):
                raise ValueError(f"{name} takes {', '.join(known)}, and not {unknown[0]}")

    @property
    def key(self) -> str:
        return str(self.bind_kwargs.get("routing_key", _EVERY_KEY))


_ARGUMENTS = {
    "kwargs": ("durable", "exclusive", "auto_delete", "passive", "arguments"),
    "bind_kwargs": ("routing_key", "arguments"),
    "consume_kwargs": ("auto_ack", "exclusive", "consumer_tag", "arguments"),
}


def check_names(*names: str | None) -> None:
    for name in filter(None, names):
        if len(name.encode()) > _LONGEST_NAME:
            raise ValueError(f"'{name[:40]}…' is past the {_LONGEST_NAME} bytes that AMQP allows")


def declare(
    connection: "pika.Connection", queues: Sequence[Queue], exchanges: Exchanges | Exchange | None
) -> list[str]:
    """Make the exchanges and queues that are missing, bind them, and return the queues' names."""
    source, destination = ends(exchanges) if exchanges else (None, None)
    names = []
    with closing(connection.channel()) as channel:
        for each in filter(None, (source, destination)):
            if not _exists(connection, "exchange_declare", each.name):
                channel.exchange_declare(each.name, each.type, durable=True)
        for queue in queues:
            name = queue.name
            if not (name and _exists(connection, "queue_declare", name)):
                settings: dict[str, Any] = {"durable" if name else "exclusive": True} | queue.kwargs
                name = str(channel.queue_declare(name, **settings).method.queue)
            if destination:
                arguments = queue.bind_kwargs.get("arguments")
                channel.queue_bind(name, destination.name, queue.key, arguments)
            names.append(name)
        if source and destination and source is not destination:
            # A topic or direct source passes on only the keys that it is bound with.
            for key in {"", *([queue.key for queue in queues] or [_EVERY_KEY])}:
                channel.exchange_bind(destination.name, source.name, key)
    return names


def ends(exchanges: Exchanges | Exchange) -> tuple[Exchange, Exchange]:
    """Return the exchange at which messages come in, and the one that queues are bound to."""
    if isinstance(exchanges, Exchange):
        return exchanges, exchanges
    last = exchanges.destination_exchange
    return exchanges.source_exchange or last, last


def check_open(channel: "Channel") -> None:
    """Raise why a channel has closed. pika drops what is sent on it without a word."""
    if not channel.is_open:
        # Its public calls report the reason only to a request that was waiting at that moment.
        raise channel._channel._closing_reason or TransientError("the connection has closed")


def _exists(connection: "pika.Connection", method: str, name: str) -> bool:
    """What exists is used as it is: declaring it with other settings would be refused."""
    from pika.exceptions import ChannelClosedByBroker

    try:
        with closing(connection.channel()) as channel:
            getattr(channel, method)(name, passive=True)
    except ChannelClosedByBroker as error:
        if error.reply_code != _NOT_FOUND:
            raise
        return False
    return True


def _cause(error: BaseException) -> str:
    """pika wraps a cause in several errors that have no words of their own."""
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted; name its authority in `ca_certs`. {error}"
    if isinstance(error, ssl.SSLError) and error.reason in _NOT_TLS:
        return f"it does not seem to speak TLS on this port. {error}"
    inner = getattr(error, "exception", None) or next(
        iter(getattr(error, "exceptions", error.args)), None
    )
    if isinstance(inner, BaseException):
        return _cause(inner)
    return getattr(error, "reply_text", None) or (
        inner if isinstance(inner, str) else reason(error)
    )
