"""Run configs, which join sources, workflows and outputs."""
