"""Follows a live input: each checkpoint is committed before the input hears of it."""

import logging
import signal
import threading
from collections.abc import Callable
from time import monotonic

from scanner_core.hooks.inputs import Checkpoint, Removed
from scanner_core.runner.comparison import Comparison, Findings
from scanner_core.runner.session import Session

_RETRY_SECONDS = 30


def follow(session: Session, number: int, deliver: Callable[[], list[str]]) -> None:
    """Apply an input's changes in order, until it ends or the process gets SIGTERM."""
    source, findings = session.config.sources[number], Findings()
    is_main = threading.current_thread() is threading.main_thread()
    previous = signal.signal(signal.SIGTERM, lambda *_: source.input.stop()) if is_main else None
    session.begin(number)
    delivered, retry = 0, 0.0
    try:
        for event in Comparison(session).list_here(number):
            if isinstance(event, Removed):
                with session.db.writing(durable=True):
                    session.summary.removed += session.ledger.forget(event.uri.rstrip("/"))
            elif isinstance(event, Checkpoint):
                session.publish_if_due()
                # An output that failed stays behind, and is tried again after a pause.
                if delivered != (position := session.publisher.position) and monotonic() > retry:
                    for problem in (problems := deliver()):
                        logging.getLogger(__name__).warning(problem)
                    if problems:
                        retry = monotonic() + _RETRY_SECONDS
                    else:
                        delivered = position
            elif event.entries or event.pages or event.unlisted:
                # An asset may come again at any time, so each listing is a pass of its own.
                session.ledger.begin()
                event.entries = list({entry.name: entry for entry in event.entries}.values())
                Comparison(session).compare(number, event, findings)
                session.drain()
                session.hide([number])
    finally:
        if is_main:
            signal.signal(signal.SIGTERM, previous)
    session.summary.problems += [f"{source.name}: {each.reason}" for each in findings.unlisted]
