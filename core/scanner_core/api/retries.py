"""For outputs whose destination others use too: it can be busy, or hold their records."""

import random
import time
from collections.abc import Callable
from typing import TypeVar

from scanner_core.api.errors import ScannerError, TransientError

T = TypeVar("T")

TRANSIENT_STATUSES = frozenset((408, 429, 502, 503, 504))
"""The HTTP status codes after which a request is worth retrying."""
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 5.0


def with_retries(attempt: Callable[[], T], patience: float) -> T:
    """Retry after a TransientError, with exponential back-off, for `patience` seconds."""
    pause, deadline = _FIRST_PAUSE, None
    while True:
        try:
            return attempt()
        except TransientError as error:
            deadline = deadline or time.monotonic() + patience
            if (left := deadline - time.monotonic()) <= 0:
                raise TransientError(f"{error}. The next run sends what is left.") from error
        time.sleep(min(left, pause * random.uniform(1, 1.5)))
        pause = min(2 * pause, _LONGEST_PAUSE)


def connection_error(cause: object) -> ScannerError:
    """Return the exception for a failed connection. It is transient unless TLS is at fault."""
    if "CERTIFICATE_VERIFY_FAILED" in str(cause):
        return ScannerError(
            f"the server's certificate is not trusted; name its authority in `ca_certs`. {cause}"
        )
    # Which of the two OpenSSL says depends on its version.
    if "WRONG_VERSION_NUMBER" in str(cause) or "record layer failure" in str(cause):
        return ScannerError(
            f"the server does not seem to speak HTTPS on this port; try http://. {cause}"
        )
    return TransientError(f"cannot reach the server: {cause}")


def written_by_another(what: str) -> ScannerError:
    """Return the exception that refuses to overwrite what this catalog did not write."""
    return ScannerError(
        f"{what} is there already, and this catalog did not write it, so nothing was sent. "
        "Have run configs share one `catalog:`, or pass --take-over to overwrite it."
    )
