import textwrap
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scanner_code.indexers.license import License

ISC = """Permission to use, copy, modify, and/or distribute this software for any purpose with or
without fee is hereby granted, provided that the above copyright notice and this permission notice
appear in all copies.

THE SOFTWARE IS PROVIDED "AS IS" AND THE AUTHOR DISCLAIMS ALL WARRANTIES WITH REGARD TO THIS
SOFTWARE INCLUDING ALL IMPLIED WARRANTIES OF MERCHANTABILITY AND FITNESS. IN NO EVENT SHALL THE
AUTHOR BE LIABLE FOR ANY SPECIAL, DIRECT, INDIRECT, OR CONSEQUENTIAL DAMAGES OR ANY DAMAGES
WHATSOEVER RESULTING FROM LOSS OF USE, DATA OR PROFITS, WHETHER IN AN ACTION OF CONTRACT, NEGLIGENCE
OR OTHER TORTIOUS ACTION, ARISING OUT OF OR IN CONNECTION WITH THE USE OR PERFORMANCE OF THIS
SOFTWARE.
"""
GNU = """Tide Tables is free software; you can redistribute it and/or modify it under the terms
of the GNU {}General Public License as published by the Free Software Foundation; {}.
"""
SPHINX = """# General information about the project.
project = 'X'
license = 'This work is licensed under a Creative Commons {} 4.0 International License'
"""
OPENSSL = """Licensed under the {} (the "License").  You may not use
this file except in compliance with the License.  You can obtain a copy
in the file LICENSE in the source distribution or at
https://www.openssl.org/source/license.html
"""
LATER = "either version {} of the License, or (at your option) any later version"


@pytest.fixture(scope="module")
def found(index):
    return lambda text: index(License(), "file", text).get("licenses", [])


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("// SPDX-License-Identifier: MIT\n", ["MIT"]),
        ("<!-- SPDX-License-Identifier: mit OR Apache-2.0 -->\n", ["Apache-2.0", "MIT"]),
        ("# spdx-license-identifier: Zlib\n", ["Zlib"]),
        (
            "/* SPDX-License-Identifier: (GPL-2.0+ WITH Linux-syscall-note) */\n",
            ["GPL-2.0-or-later", "Linux-syscall-note"],
        ),
        ("# SPDX-License-Identifier: LicenseRef-Ours\n", []),
        ("Name: tides\nLicense-Expression: MIT\nLicense-File: LICENSE\n", ["MIT"]),
        ("<name>Eclipse Public License v2.0</name>\n", ["EPL-2.0"]),
        ("# SPDX-License-Identifier: LicenseRef-Ours OR MIT\n", ["MIT"]),
        ("Put an SPDX-License-Identifier line at the top of curl scripts.\n", []),
        ('__license__ = "MIT"\n', ["MIT"]),
        ('MODULE_LICENSE("GPL v2");\n', ["GPL-2.0-only"]),
        ("Licensed under the Apache License, Version 2.0.\n", ["Apache-2.0"]),
        (GNU.format("", LATER.format(3)), ["GPL-3.0-or-later"]),
        (GNU.format("", "version 2 of the License"), ["GPL-2.0-only"]),
        (GNU.format("Lesser ", LATER.format(2.1)), ["LGPL-2.1-or-later"]),
        (GNU.format("Affero ", LATER.format(3)), ["AGPL-3.0-or-later"]),
        (SPHINX.format("Attribution"), ["CC-BY-4.0"]),
        (SPHINX.format("Attribution-ShareAlike"), ["CC-BY-SA-4.0"]),
        (SPHINX.format("Attribution-NonCommercial"), ["CC-BY-NC-4.0"]),
        (SPHINX.format("Attribution-NoDerivatives"), ["CC-BY-ND-4.0"]),
        (SPHINX.format("Attribution-NonCommercial-ShareAlike"), ["CC-BY-NC-SA-4.0"]),
        (OPENSSL.format("Apache License 2.0"), ["Apache-2.0"]),
        (OPENSSL.format("OpenSSL license"), ["OpenSSL"]),
        (ISC, ["ISC"]),
        (ISC.replace("AUTHOR", "HARBOUR BOARD AND ITS STAFF").replace("FITNESS", "USE"), ["ISC"]),
        (ISC + GNU.format("", LATER.format(3)), ["GPL-3.0-or-later", "ISC"]),
    ],
)
def test_tags_notices_and_texts_give_current_spdx_ids(found, text, ids):
    assert found(text) == ids


@pytest.mark.parametrize(
    "code",
    [
        "MIT_LICENSE = 1",
        "def is_bsd_license(gpl_v2): return apache_2_0",
        "# Copyright 2020\nEXPORT_SYMBOL_GPL(start);",
        "#define USE_GPL 2",
        "int mit = 0, isc = 1, gpl = mit + isc;",
        "int gpl = 2, apache[2] = {0};",
        "class LGPL:\n    gplv3 = agpl()",
        "# Copyright 2020 The Authors\nint gpl = 0;",
        "def check(license):\n    gplv2 = 3",
        "import zlib, json\nfrom apache2 import mpl",
        "license = MIT_OR_WHATEVER",
        "mitLicense = new ApacheLicense2();",
        "if (apache.license) bsd.license = mit.license;",
        "Er kam mit dem Zug.",
    ],
)
def test_an_identifier_that_looks_like_a_licence_is_none(found, code):
    assert found(code + "\n") == []


def test_a_long_text_with_small_edits_gives_its_licence_and_none_that_it_mentions(found):
    if not (path := Path("/usr/share/common-licenses/LGPL-2.1")).exists():
        pytest.skip("needs Debian's licence texts")
    words = path.read_text().split()
    for number in range(0, len(words) - 230, 230):
        words[number + 200] = words[number + 230] = "harbour"
    assert found(" ".join(words)) == ["LGPL-2.1-only"]


def test_a_table_of_licence_names_is_no_licence(found):
    names = """AFL-3.0 AGPL-3.0 Apache-1.1 Apache-2.0 Artistic-2.0 BSD-2-Clause BSD-3-Clause
    CC-BY-4.0 CC0-1.0 CDDL-1.0 EPL-1.0 EPL-2.0 EUPL-1.2 GPL-2.0 GPL-3.0 LGPL-2.1 MPL-2.0 OFL-1.1"""
    table = "".join(f"    {name!r},\n" for name in names.split())
    assert found(f"# SPDX-License-Identifier: MIT\nKNOWN = [\n{table}]\n") == ["MIT"]


def test_a_sentence_that_fits_any_licence_gives_only_the_one_that_it_names(found):
    text = """On Debian systems, the full text of the Apache-2.0 license
    can be found in the file '/usr/share/common-licenses/Apache-2.0'."""
    assert found(text) == ["Apache-2.0"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_a_text_is_found_in_any_encoding(found, encoding):
    assert found(f"Copyright © Société\n{ISC}".replace("\n", "\r\n").encode(encoding)) == ["ISC"]


@settings(max_examples=30)
@given(st.sampled_from(["# ", " * ", "// ", "dnl ", "REM ", ";; ", "<p>"]), st.integers(30, 200))
def test_comment_marks_and_wrapping_change_nothing(found, mark, width):
    lines = textwrap.wrap(ISC.replace('"AS IS"', "\u201cAS IS\u201d"), width)
    assert found("".join(f"{mark}{line}\n" for line in lines)) == ["ISC"]


@settings(max_examples=50)
@given(st.lists(st.sampled_from([*ISC.split(), "\n", "_", "+", "é", "GPL", "\u2028"]), max_size=80))
def test_any_jumble_of_words_gives_sorted_ids(found, words):
    ids = found(" ".join(words))
    assert ids == sorted(set(ids))


@pytest.mark.parametrize(
    ("name", "text", "ids"),
    [
        ("LICENSE", f"{ISC}\nIt bundles a parser:\n{GNU.format('', LATER.format(3))}", ["ISC"]),
        ("COPYING.md", f"{GNU.format('', LATER.format(3))}\nsrc/a.c:\n{ISC}", ["GPL-3.0-or-later"]),
        ("LICENSE", f"Tides is dual-licensed.\n{ISC}\n{GNU.format('', LATER.format(2))}",
         ["GPL-2.0-or-later", "ISC"]),
        ("LICENSE-APACHE-2.0.txt", "SPDX-License-Identifier: Apache-2.0\n", ["Apache-2.0"]),
        ("LICENSE-THIRD-PARTY", ISC, None),
        ("license.py", ISC, None),
    ],
    ids=range(6),
)  # fmt: skip
def test_a_licence_file_states_its_own_licence_and_not_those_it_bundles(index, name, text, ids):
    assert index(License(), name, text).get("stated_licenses") == ids
