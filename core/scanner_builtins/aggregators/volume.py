"""Adds up the sizes of assets, counting a file once however many links lead to it."""

from array import array
from collections.abc import Iterable

from scanner_core import Body


class Volume:
    """The bytes of some assets."""

    def __init__(self) -> None:
        self._size = 0
        # A link may come long after its target, and a hash takes less memory than a location.
        self._files = array("q")
        self._targets: dict[int, int] = {}

    def add(self, bodies: list[Body]) -> None:
        """Count assets that have a size."""
        for body in bodies:
            if "link_target" in body:
                self._targets[hash(body["link_target"])] = body["size"]
            else:
                self._files.append(hash(body.get("location")))
                self._size += body["size"]

    def total(self) -> int:
        """Return the size of the files, and of the links' other targets."""
        if not self._targets:
            return self._size
        return self._size + sum(self._targets.values()) - self.held_by([self])

    def held_by(self, others: Iterable["Volume"]) -> int:
        """Return the size of the links' targets that are files of the others."""
        if not self._targets:
            return 0
        held = {each for other in others for each in other._files if each in self._targets}
        return sum(self._targets[each] for each in held)
