"""Sends bulk requests that the server can take, and finds out what became of each entry."""

from concurrent.futures import CancelledError

from scanner_core import TransientError, with_retries
from scanner_elasticsearch.clients import Client, Refused, TimedOut, failure

Actions = dict[str, bytes]
"""Each document's lines in a bulk request, by id."""

_NEVER_SLOW = 50_000
"""Bytes. When a smaller request times out, its size is not the cause."""
_LONGEST_ID = 512
"""Bytes. For one longer id, the servers refuse the whole request."""
_ONLY_OUTCOMES = {"filter_path": "items.*.status,items.*.error"}


class Bulk:
    """Safe to use from several threads, which share what is learnt of the server's limits."""

    def __init__(self, client: Client, path: str, most_bytes: int) -> None:
        self._client, self._path, self._most_bytes = client, f"{path}/_bulk", most_bytes
        self._is_abandoned = False

    def send(self, actions: Actions) -> dict[str, str]:
        """Return the reasons for the lasting refusals. All the other actions were carried out."""
        refused = {
            id: f"the server takes no id of over {_LONGEST_ID} bytes"
            for id, lines in actions.items()
            if len(id.encode()) > _LONGEST_ID and not lines.startswith(b'{"delete"')
        }
        waiting = {id: lines for id, lines in actions.items() if id not in refused}
        while count := len(waiting):
            try:
                with_retries(lambda: self._send_some(waiting, refused), self._client.patience)
            except TransientError:
                if len(waiting) == count:  # A server that takes some is slow, not stuck.
                    raise
        return refused

    def abandon(self) -> None:
        """Have every `send` end after the request that it is making."""
        self._is_abandoned = True

    def _send_some(self, waiting: Actions, refused: dict[str, str]) -> None:
        """Send one request, and take what it settles out of `waiting`."""
        if self._is_abandoned:
            raise CancelledError
        ids = self._fitting(waiting)
        body = b"".join(map(waiting.__getitem__, ids))
        try:
            reply = self._client.attempt("POST", self._path, body, _ONLY_OUTCOMES)
        except TimedOut:
            self._shrink(max(len(body), _NEVER_SLOW))
            raise
        except Refused as error:
            if error.status != 413:
                raise
            if len(ids) > 1:
                self._shrink(len(body))
            else:
                refused[ids[0]] = f"the server takes no request of {len(body):,} bytes (413)"
                del waiting[ids[0]]
            return
        transient = None
        for id, entry in zip(ids, reply["items"], strict=True):
            (outcome,) = entry.values()
            if "error" in outcome:
                problem = failure(outcome["status"], outcome)
                if isinstance(problem, TransientError):
                    transient = problem
                    continue
                refused[id] = str(problem)
            del waiting[id]
        if transient:
            raise transient

    def _fitting(self, waiting: Actions) -> list[str]:
        ids, room = list[str](), self._most_bytes
        for id, lines in waiting.items():
            room -= len(lines)
            if room < 0 and ids:
                break
            ids.append(id)
        return ids

    def _shrink(self, too_many_bytes: int) -> None:
        self._most_bytes = min(self._most_bytes, too_many_bytes // 2)
