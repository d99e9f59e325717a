"""Findings: typed warnings that sit beside a record."""

import msgspec

from scanner_core.api.asset import Body


class Finding(msgspec.Struct, array_like=True, frozen=True):
    """A warning about an asset or an item. It fails nothing."""

    check: str
    """The type of the finding, such as `no_time`."""
    message: str
    subject: str = ""
    """What a summary counts it under, such as a facet's name or a file's suffix."""


class CheckedAsset(msgspec.Struct, gc=False):
    """An asset's finished record, and its findings so far."""

    body: Body
    """The record. A check must not change it."""
    findings: list[Finding]
    """A check may add and remove findings."""
    was_detected: bool = False
    """Its workflow chooses a preset for each file, as the default one does."""
