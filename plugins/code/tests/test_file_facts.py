"""The `mimetype`, `language` and `ctags` indexers."""

import pytest

from scanner_code.indexers.ctags import Ctags
from scanner_code.indexers.language import Language
from scanner_code.indexers.mimetype import Mimetype

PYTHON = "class Tide:\n    def height(self):\n        pass\n"
SYMBOLS = [
    {"name": "Tide", "kind": "class", "line": 1},
    {"name": "height", "kind": "member", "line": 2},
]


@pytest.mark.parametrize(
    ("data", "mimetype", "encoding"),
    [
        (b"plain words\n", "text/plain", "us-ascii"),
        (b"words\n" * 20_000 + "café\n".encode(), "text/plain", "utf-8"),
        ("café au lait\n".encode("latin-1"), "text/plain", "iso-8859-1"),
        (b'{"a": [1, 2]}\n', "application/json", "us-ascii"),
        (b"GIF89a\1\0\1\0\0\0\0;", "image/gif", "binary"),
        (b"", "application/x-empty", "binary"),
    ],
    ids=range(6),
)
def test_type_and_encoding_come_from_the_bytes(index, data, mimetype, encoding):
    assert index(Mimetype(), "a.c", data) == {"mimetype": mimetype, "encoding": encoding}


@pytest.mark.parametrize(
    ("name", "text", "language"),
    [
        ("a.py", "x = 1\n", "Python"),
        ("A.PY", "x = 1\n", "Python"),
        ("a.test.ts", "let x = 1\n", "TypeScript"),
        ("a.ts", '<?xml version="1.0"?>\n<!DOCTYPE TS>\n<TS version="2.1"/>\n', "XML"),
        ("a.m", "#import <A/A.h>\n@implementation Tide\n@end\n", "Objective-C"),
        ("a.pl", "high(X) :- tide(X).\n", "Prolog"),
        ("a.h", "#include <stdio.h>\nint f(void);\n", "C"),
        ("a.h", "namespace tide {\n}\n", "C++"),
        ("a.h", "@interface Tide\n@end\n", "Objective-C"),
        ("a.m", "x = zeros(3);\n", "Matlab"),
        ("a.pl", "print 1;\n", "Perl"),
        ("a.R", "x <- 1\n", "R"),
        ("a.f90", "program tide\nend\n", "Fortran"),
        ("a.sql", "SELECT 1;\n", "SQL"),
        ("a.1", ".TH A 1\n", "Groff"),
        ("Makefile", "all:\n\ttrue\n", "Makefile"),
        ("Makefile.am", "SUBDIRS = a\n", "Makefile"),
        ("CMakeLists.txt", "project(a)\n", "CMake"),
        ("run", "#!/usr/bin/env -S python3.12 -u\n", "Python"),
        ("run", "#!/bin/sh\n", "Bash"),
        ("run", "#!/usr/bin/env node\n", "JavaScript"),
        ("vector", "// <vector> -*- C++ -*-\n", "C++"),
        ("a.v", "module a;\nendmodule\n", "verilog"),
        ("a.ttl", "@prefix a: <b> .\n", "Turtle"),
        ("a.mac", "nothing to go by\n", None),
        ("go.mod", "module example.org/a\n", None),
        ("notes.txt", "import this\n", None),
        ("README", "Some words.\n", None),
        ("a.py", "\0\1\2\3", None),
    ],
)
def test_language_comes_from_the_name_or_the_first_lines(index, name, text, language):
    assert index(Language(), name, text).get("language") == language


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_symbols_have_name_kind_and_line(index, encoding, ending):
    data = PYTHON.replace("\n", ending).encode(encoding)
    assert index(Ctags(), "a.py", data) == {"symbols": SYMBOLS}


@pytest.mark.parametrize("name", ["--options=x.py", "a b\n\t.py", "é.py"])
def test_a_name_is_never_an_argument_of_ctags(index, name):
    assert index(Ctags(), name, PYTHON) == {"symbols": SYMBOLS}


@pytest.mark.parametrize(
    ("name", "text", "names"),
    [
        ("run", "#!/bin/sh\ngreet() {\n:\n}\n", ["greet"]),
        ("Makefile", "all:\n\ttrue\n", ["all"]),
        ("a.md", "# Café \\ menu\n", ["Café \\ menu"]),
        ("a.c", "struct { int depth; } gauge;\n", ["depth", "gauge"]),
        ("a.js", "run(function () {});\nfunction named() {}\n", ["named"]),
        ("a.py", "import numpy as np\nfrom a import b as c\ndef own(): pass\n", ["own"]),
        ("a.go", 'package a\nimport f "fmt"\nfunc Own() {}\n', ["Own"]),
        ("a.js", 'const fs = require("fs");\nconst own = 1;\n', ["own"]),
        ("a.php", "<?php\nuse A\\B as C;\nfunction own() {}\n", ["own"]),
        ("a.rs", "struct Own;\nimpl Own {}\nimpl Copy for Own {}\n", ["Own"]),
        ("a.m", "function own(x)\ndisp(x);\n", ["own"]),
        ("a.m", "@implementation Own\n@end\n", ["Own"]),
        ("a.json", '{"key": 1}\n', []),
    ],
)
def test_symbols_are_the_names_that_the_text_has(index, name, text, names):
    assert [each["name"] for each in index(Ctags(), name, text).get("symbols", [])] == names
