"""A worker's side of `verify`."""

from collections.abc import Iterable, Iterator, Sequence

from scanner_core.api.errors import reason
from scanner_core.engine import registry
from scanner_core.engine.runner.tasks import AssetJob
from scanner_core.engine.workflow.asset import AssetState
from scanner_core.engine.workflow.fixity import verify_asset
from scanner_core.engine.workflow.position import READING, Position
from scanner_core.engine.workflow.step_cache import encode_cache


def verify_batch(
    assets: Iterable[AssetState], jobs: Sequence[AssetJob], position: Position
) -> Iterator[tuple[int, tuple[str, str | bytes]]]:
    """Yield each job's number and outcome, with why it failed or its step cache if that changed."""
    method = registry.load_plugin("extraction_method", "scanner-core:checksum")

    def tick() -> None:
        position.moves += 1  # A large file is no time-out while its bytes keep coming.

    for asset in assets:
        job = jobs[asset.number]
        position.move(READING, asset.number)
        if blocked := asset.blocked.get(READING):
            yield job.number, ("failed", blocked.reason)
            continue
        try:
            outcome = verify_asset(method, asset, tick)
        except Exception as error:
            yield job.number, ("failed", reason(error))
        else:
            cache = encode_cache(asset.cache)
            yield job.number, (outcome, b"" if cache == job.cache else cache)
