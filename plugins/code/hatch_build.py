"""Compiles ScanCode's licence rules into the wheel, so that no run has to read 39,000 files."""

import sys
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class LicenseRules(BuildHookInterface):
    def initialize(self, version, build_data):
        sys.path.insert(0, str(Path(self.root, "src")))
        from scanner_code.licenses import DATA_PACKAGE
        from scanner_code.licenses.compiling import compile_rules

        self._folder = tempfile.TemporaryDirectory()
        compile_rules(Path(self._folder.name))
        # A package of its own, so that an editable install has it too.
        build_data["force_include"][self._folder.name] = DATA_PACKAGE

    def finalize(self, version, build_data, artifact_path):
        self._folder.cleanup()
