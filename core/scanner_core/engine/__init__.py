"""The private inside: configs, workflows, the catalog and the runner."""
