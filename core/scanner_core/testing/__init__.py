"""For plugins' tests: run one on sample assets, and check that it keeps its kind's contract."""

from scanner_core.testing.contracts import ContractError, check_class, check_contract
from scanner_core.testing.running import SAMPLE_FILES, TrialResult, run_plugin, run_preset, run_rows

__all__ = [
    "SAMPLE_FILES",
    "ContractError",
    "TrialResult",
    "check_class",
    "check_contract",
    "run_plugin",
    "run_preset",
    "run_rows",
]
