"""Reads the URIs of a listing, each through the installed input that claims it."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from scanner_core.api.errors import ConfigError
from scanner_core.api.inputs import Entry, Lister, RoutingStorage, Storage
from scanner_core.api.redaction import without_credentials
from scanner_core.api.uris import uri_to_path
from scanner_core.engine import registry
from scanner_core.engine.yaml_config.nodes import Node
from scanner_core.engine.yaml_config.structure import structure


def claimant(location: str) -> tuple[str, dict[str, Any]]:
    """Return the name and options of the installed input that can read a path or URL."""
    broken = []
    for name in registry.qualified_names("input"):
        try:
            if (options := registry.load_plugin("input", name).claim(location)) is not None:
                return name, options
        except ConfigError as error:
            broken.append(str(error))
    scheme = location.partition("://")[0] + "://"
    advice = [f" Run: {hint.command()}" for hint in registry.hints() if scheme in hint.plugins]
    raise ConfigError(f"no installed input can read {location}.{''.join(advice)}", *broken)


def storage_at(location: str) -> Storage:
    """Return a storage that reads the URIs at or below a path or URL."""
    name, options = claimant(location)
    lister: Lister = structure(Node.of(options), registry.load_plugin("input", name))
    if (storage := lister.storage()) is None:
        raise ConfigError(f"the input '{name}' claims {location}, but has no storage")
    return storage


def storage_of(lister: Lister) -> Storage:
    return lister.storage() or _ClaimedStorage(lister)


class _ClaimedStorage(RoutingStorage):
    def __init__(self, lister: Lister) -> None:
        self._lister = lister
        self._expected: Sequence[tuple[str, Entry]] = ()
        self._expected_entries: Sequence[str] = ()
        self._threads = 1
        self._storages: dict[str, Storage] = {}

    def __reduce__(self) -> tuple[type, tuple[Lister]]:
        return _ClaimedStorage, (self._lister,)

    def local_path(self, uri: str) -> str | None:
        return None if "://" in uri else uri_to_path(uri)

    def prefetch(self, assets: Sequence[tuple[str, Entry]]) -> None:
        # It is passed on when a URI is first wanted, as most runs on a listing open nothing.
        self._expected = assets

    def prefetch_entries(self, uris: Sequence[str]) -> None:
        self._expected_entries = uris

    def allow_threads(self, count: int) -> bool:
        self._threads = count
        return False

    def _storage_at(self, origin: str) -> Storage:
        if origin not in self._storages:
            self._storages[origin] = storage_at(origin)
            self._storages[origin].allow_threads(self._threads)
        return self._storages[origin]

    def route(self, uri: str) -> tuple[Storage, str]:
        if self._expected or self._expected_entries:
            self._pass_on_expected()
        address = self._address(uri)
        return self._storage_at(_origin(address)), address

    def _address(self, uri: str) -> str:
        return self._lister.with_credentials(uri) if "://" in uri else uri

    def _pass_on_expected(self) -> None:
        by_origin = defaultdict[str, tuple[list[tuple[str, Entry]], list[str]]](lambda: ([], []))
        for uri, entry in self._expected:
            by_origin[_origin(address := self._address(uri))][0].append((address, entry))
        for address in map(self._address, self._expected_entries):
            by_origin[_origin(address)][1].append(address)
        self._expected = self._expected_entries = ()
        for origin, (assets, addresses) in by_origin.items():
            # What no input can open is a failure of those assets, when a step opens them.
            with suppress(ConfigError):
                self._storage_at(origin).prefetch_entries(addresses)
                self._storage_at(origin).prefetch(assets)


def _origin(address: str) -> str:
    return "/".join(without_credentials(address).split("/")[:3]) if "://" in address else "/"
