"""The language of a text that has no name, by Magika's model."""

import os
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from magika import Magika

_LEAST_SCORE = 0.7
_LABELS = {
    "Assembly": "asm", "Awk": "awk", "Bash": "shell", "Batchfile": "batch", "BibTeX": "bib",
    "C": "c", "C#": "cs", "C++": "cpp", "Clojure": "clojure", "CMake": "cmake", "COBOL": "cobol",
    "CoffeeScript": "coffeescript", "Common Lisp": "lisp", "CSS": "css", "Dart": "dart",
    "Diff": "diff", "Docker": "dockerfile", "Elixir": "elixir", "Erlang": "erlang",
    "Fortran": "fortran", "Gettext Catalog": "po", "Go": "go", "Groovy": "groovy gradle",
    "Haskell": "haskell", "HTML": "html", "INI": "ini", "Java": "java", "JavaScript": "javascript",
    "JSON": "json", "Julia": "julia", "Kotlin": "kotlin", "Lua": "lua", "Makefile": "makefile",
    "Markdown": "markdown", "Matlab": "matlab", "Objective-C": "objectivec", "OCaml": "ocaml",
    "Delphi": "pascal", "Perl": "perl", "PHP": "php", "PowerShell": "powershell",
    "Prolog": "prolog", "Protocol Buffer": "proto", "Python": "python", "R": "r",
    "reStructuredText": "rst", "Ruby": "ruby gemfile gemspec", "Rust": "rust", "Scala": "scala",
    "SCSS": "scss", "Solidity": "solidity", "SQL": "sql", "Swift": "swift", "Tcl": "tcl",
    "Terraform": "hcl", "TeX": "latex", "TOML": "toml", "TypeScript": "typescript",
    "verilog": "verilog", "vhdl": "vhdl", "Vue": "vue", "XML": "xml csproj vcxproj",
    "YAML": "yaml", "Zig": "zig",
}  # fmt: skip
"""Magika's labels for each language."""
_LANGUAGES = {label: language for language, labels in _LABELS.items() for label in labels.split()}


def classify(text: str) -> str | None:
    """Return a text's language, or None if the model is in doubt."""
    result = _model().identify_bytes(text.replace("\r\n", "\n").encode())
    return _LANGUAGES.get(result.output.label) if result.score >= _LEAST_SCORE else None


@cache
def _model() -> "Magika":
    # The runtime reads this when it is imported.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime  # type: ignore[import-untyped]
    from magika import Magika

    class OneThread(Magika):
        """There is a worker for each core already, and Magika has no option for its threads."""

        def _init_onnx_session(self) -> Any:
            onnxruntime.disable_telemetry_events()
            options = onnxruntime.SessionOptions()
            options.intra_op_num_threads = 1
            return onnxruntime.InferenceSession(self._model_path, options, ["CPUExecutionProvider"])

    return OneThread()
