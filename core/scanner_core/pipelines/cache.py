"""A reader's rows, kept from one run to the next."""

import hashlib
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from scanner_core.api.ids import digest
from scanner_core.api.options import options_of, settings
from scanner_core.api.row_steps import Context, Streams
from scanner_core.api.rows import Rows, Spool
from scanner_core.engine.workflow.configured import configure
from scanner_core.engine.workflow.source import Source
from scanner_core.pipelines.stages import listed
from scanner_core.pipelines.steps import JobStep


def cache_folder(pipeline: Path) -> Path:
    return pipeline.with_name(f".{pipeline.name}.cache")


def cached(
    step: JobStep, read: Callable[[], Rows], folder: Path, context: Context
) -> tuple[Rows, bool]:
    """Return a reader's rows, and whether they were there already."""
    plugin = step.plugin
    if (version := _version(step)) is None:
        return read(), False
    # A secret may choose the rows too, as an account does. Only its digest is kept.
    secrets = [getattr(plugin, each.name) for each in options_of(plugin.__class__) if each.secret]
    slot = folder / digest(step.name, settings(plugin), settings(secrets))
    entry = slot / version
    if not (is_there := entry.is_dir()):
        slot.mkdir(parents=True, exist_ok=True)
        failed, partial = context.failed, Path(tempfile.mkdtemp(dir=slot, prefix="."))
        context.stack.callback(shutil.rmtree, partial, ignore_errors=True)
        rows = read().save(partial)
        if context.failed > failed or _version(step) != version:
            return rows, False
        for stale in slot.glob("[!.]*"):
            if stale != entry:
                shutil.rmtree(stale, ignore_errors=True)
        try:
            partial.rename(entry)
        except OSError:
            if not entry.is_dir():  # Otherwise another run has just kept the same rows.
                raise
    return plugin.load(entry, context) if isinstance(plugin, Streams) else Spool(entry), is_there


def _version(step: JobStep) -> str | None:
    # Made anew, since an earlier job may have written the file since it was checked.
    configured = configure(step.kind, step.name, step.plugin, step.node)
    if isinstance(step.plugin, Streams):
        version = step.plugin.version()
        return None if version is None else digest(configured.digest, version)
    listing = hashlib.sha256()
    if step.plugin.roots() or not (step.reads and all(map(Path.is_file, step.reads))):
        for asset in listed(Source(step.name, step.plugin)):
            listing.update(digest(asset.uri, asset.entry).encode())
    return digest(configured.digest, listing.hexdigest())
