"""A table from hashes to lists of rules, which is used straight from its mapped files."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from scanner_code.licenses.words import Array, spread

_SIEVE_SHIFT = np.uint64(64 - 24)


class Table(NamedTuple):
    sieve: Array
    """One bit for each value of a hash's top bits. It turns most misses away in one step."""
    keys: Array
    bounds: Array
    """Where each key's rules start in `rules`, and where the last key's end."""
    rules: Array

    @classmethod
    def of(cls, hashes: Array, rules: Array) -> "Table":
        order = np.lexsort((rules, hashes))
        hashes, rules = hashes[order], rules[order]
        is_new = np.r_[True, (hashes[1:] != hashes[:-1]) | (rules[1:] != rules[:-1])]
        keys, firsts = np.unique(hashes[is_new], return_index=True)
        sieve = np.zeros(1 << (64 - int(_SIEVE_SHIFT)), bool)
        sieve[keys >> _SIEVE_SHIFT] = True
        bounds = np.r_[firsts, is_new.sum()].astype(np.int32)
        rules = rules[is_new].astype(np.min_scalar_type(rules.max()))
        return cls(np.packbits(sieve, bitorder="little"), keys, bounds, rules)

    @classmethod
    def load(cls, name: str, array: Callable[[str], Array]) -> "Table":
        return cls(*(array(f"{name}_{field}") for field in cls._fields))

    def arrays(self, name: str) -> dict[str, Array]:
        return {f"{name}_{field}": array for field, array in self._asdict().items()}

    def find(self, hashes: Array) -> tuple[Array, Array]:
        """Return the indexes of the hashes that are here, and the slot of each."""
        tops = (hashes >> _SIEVE_SHIFT).view(np.int64)
        likely = np.flatnonzero(self.sieve[tops >> 3] >> (tops & 7).astype(np.uint8) & 1)
        slots = self.keys.searchsorted(hashes[likely]).clip(max=len(self.keys) - 1)
        found = self.keys[slots] == hashes[likely]
        return likely[found], slots[found]

    def rules_in(self, slots: Array) -> tuple[Array, Array]:
        """Return the rules of some slots, after the index of the slot that each came from."""
        owners, places = spread(self.bounds[slots], self.bounds[slots + 1])
        return owners, self.rules[places]

    def count_rules(self, slots: Array, rule_count: int) -> Array:
        """Return, for every rule, the number of these slots that hold it."""
        bounds = zip(self.bounds[slots].tolist(), self.bounds[slots + 1].tolist(), strict=True)
        return np.bincount(np.concatenate([self.rules[a:b] for a, b in bounds]), None, rule_count)
