"""The two official clients behind one call. Nothing else here differs between the servers."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from scanner_core import (
    TRANSIENT_STATUSES,
    ScannerError,
    TransientError,
    connection_error,
    with_retries,
)
from scanner_elasticsearch.connection import Connection

Parameters = Mapping[str, str] | None


class Refused(ScannerError):
    """A reply that asking again would not change."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class TimedOut(TransientError):
    """No reply in time, which a smaller request may cure."""


class Client(ABC):
    def __init__(self, connection: Connection, patience: float) -> None:
        self.patience = patience
        if connection.ssl_show_warn and connection.is_secure and not connection.verify_certs:
            logging.getLogger(__name__).warning(
                "the certificate of %s is not checked, since `verify_certs` is false",
                ", ".join(connection.urls()),
            )
        self._client = self._connect(connection.request_timeout, connection.client_options())

    def request(self, method: str, path: str, body: Any = None, query: Parameters = None) -> Any:
        """Return the decoded reply, trying again while the server is busy or away."""
        return with_retries(lambda: self.attempt(method, path, body, query), self.patience)

    def attempt(self, method: str, path: str, body: Any = None, query: Parameters = None) -> Any:
        """Send one request. A body of bytes is lines of JSON."""
        if not isinstance(reply := self._send(method, path, body, query), dict):
            raise ScannerError("the reply is not that of a search server; check `hosts`")
        return reply

    @abstractmethod
    def _send(self, method: str, path: str, body: Any, query: Parameters) -> Any:
        """Return the decoded reply, or None if it cannot be decoded."""

    @abstractmethod
    def _connect(self, timeout: float, options: dict[str, Any]) -> Any: ...

    def close(self) -> None:
        self._client.close()


class ElasticsearchClient(Client):
    def _connect(self, timeout: float, options: dict[str, Any]) -> Any:
        from elasticsearch import Elasticsearch

        _quieten("elastic_transport")
        return Elasticsearch(request_timeout=timeout, **options)

    def _send(self, method: str, path: str, body: Any, query: Parameters) -> Any:
        import elasticsearch

        # Servers 8 and 9 both speak version 8. Left alone, client 9 asks for 9, which 8 refuses.
        media_type = "application/vnd.elasticsearch+{}; compatible-with=8".format
        headers = {"accept": media_type("json")}
        if body is not None:
            headers["content-type"] = media_type("x-ndjson" if isinstance(body, bytes) else "json")
        try:
            reply = self._client.perform_request(
                method, path, params=query, headers=headers, body=body
            )
        except elasticsearch.UnsupportedProductError as error:
            raise ScannerError(
                "the server is not Elasticsearch. For OpenSearch, write `name: opensearch`."
            ) from error
        except elasticsearch.ApiError as error:
            if error.meta.status in (400, 406) and "x-elastic-product" not in error.meta.headers:
                raise ScannerError(
                    f"{failure(error.meta.status, error.body)}. It does not call itself "
                    "Elasticsearch; for OpenSearch, write `name: opensearch`."
                ) from error
            raise failure(error.meta.status, error.body) from error
        except elasticsearch.SerializationError:
            return None
        except elasticsearch.ConnectionTimeout as error:
            raise TimedOut("the server did not answer in time") from error
        except elasticsearch.ConnectionError as error:
            raise connection_error(error.errors[0] if error.errors else error.message) from error
        return reply.body


class OpenSearchClient(Client):
    def _connect(self, timeout: float, options: dict[str, Any]) -> Any:
        from opensearchpy import OpenSearch

        _quieten("opensearch")
        return OpenSearch(timeout=timeout, pool_maxsize=10, **options)

    def _send(self, method: str, path: str, body: Any, query: Parameters) -> Any:
        import opensearchpy

        try:
            return self._client.transport.perform_request(
                method, path, params=dict(query or {}), body=body
            )
        except opensearchpy.SerializationError:
            return None
        except opensearchpy.ConnectionTimeout as error:
            raise TimedOut("the server did not answer in time") from error
        except opensearchpy.ConnectionError as error:
            raise connection_error(error.info) from error
        except opensearchpy.TransportError as error:
            raise failure(int(error.status_code), error.info or error.error) from error


def failure(status: int, reply: Any) -> ScannerError:
    """Return the exception for a reply, or for one entry of a bulk reply."""
    error = reply.get("error", reply) if isinstance(reply, dict) else reply
    causes = []
    while isinstance(error, dict) and "type" in error:
        causes.append(f"{error['type']}: {error.get('reason')}")
        error = error.get("caused_by")
    said = "; ".join(causes) or " ".join(str(error or "no reason given").split())
    message = f"the server answered {status}: {said[:1000]}"
    return TransientError(message) if status in TRANSIENT_STATUSES else Refused(status, message)


def _quieten(logger: str) -> None:
    """The clients log a traceback for each attempt that fails. The last is reported anyway."""
    logging.getLogger(logger).setLevel(logging.ERROR)
