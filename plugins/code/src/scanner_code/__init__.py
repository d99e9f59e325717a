"""Source code for Scanner: five indexers, the `git` input and the `revision` aggregator."""

from pathlib import Path

PRESET = Path(__file__).with_name("code.yml")
