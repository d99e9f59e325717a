"""Tries workflows on a few assets, with no catalog: what `check`, `explain` and `init` stand on."""

from scanner_core.trial.sampling import Sample, sample
from scanner_core.trial.tracing import Effect, Trace, trace

__all__ = ["Effect", "Sample", "Trace", "sample", "trace"]
