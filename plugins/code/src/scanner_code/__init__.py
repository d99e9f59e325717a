"""Source code for Scanner: indexers, inputs, the `revision` aggregator and a BOM output."""

from pathlib import Path

PRESET = Path(__file__).with_name("code.yml")
CONTENTS_PRESET = Path(__file__).with_name("contents.yml")
