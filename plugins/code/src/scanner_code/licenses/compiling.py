"""Turns the files of `licensedcode-data` into arrays. Runs when the wheel is built."""

import json
import re
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from scanner_code.licenses.rules import Kind, Role
from scanner_code.licenses.table import Table
from scanner_code.licenses.words import GRAM, MARKUP, SYNONYMS, Array, Hashes, fold, runs, to_bytes

_FRONT_MATTER = re.compile(r"---\s*\n(.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
_KINDS = {
    "is_license_text": Kind.TEXT,
    "is_license_clue": Kind.CLUE,
    "is_continuous": Kind.CONTINUOUS,
    "is_required_phrase": Kind.CONTINUOUS,
}
_WORDS_FOR_FULL_RELEVANCE = 18
_FAMILIES = ("mit-old-style",)
"""Keys for many wordings, whose SPDX id is that of one: the STL is no cryptic dictionary."""
_IN_ANY_NAME = frozenset(
    b"agreement and for free general generic gnu in international license of only open or public "
    b"software source the to unported version with".split()
)

Document = tuple[dict[str, Any], str]


def compile_rules(folder: Path) -> None:
    source = metadata.distribution("licensedcode-data")
    data = Path(str(source.locate_file("licensedcode/data")))
    licenses = list(_documents(data / "licenses"))
    spdx = {
        fields["key"]: id
        for fields, _ in licenses
        if not (id := fields.get("spdx_license_key", "LicenseRef")).startswith("LicenseRef")
    }
    aliases = {
        alias.lower(): spdx[fields["key"]]
        for fields, _ in licenses
        if fields["key"] in spdx
        for alias in fields.get("other_spdx_license_keys", ())
    }
    texts = [
        (fields | {"license_expression": fields["key"], "is_license_text": "yes"}, text)
        for fields, text in licenses
    ]
    matched = {key: id for key, id in spdx.items() if key not in _FAMILIES}
    names = {
        fields["key"]: _name_words(fields) for fields, _ in licenses if fields["key"] in matched
    }
    vocabulary, id_sets, arrays = _compile([*texts, *_documents(data / "rules")], matched, names)
    for name, array in arrays.items():
        np.save(folder / f"{name}.npy", array)
    (folder / "vocabulary.txt").write_bytes(b" ".join(vocabulary))
    (folder / "id_sets.json").write_text(json.dumps(id_sets))
    ids = aliases | {id.lower(): id for id in spdx.values()}
    (folder / "ids.json").write_text(json.dumps(ids))
    (folder / "version.txt").write_text(source.version)
    (folder / "__init__.py").write_text('"""ScanCode\'s licence data, compiled. See NOTICE."""\n')
    for file in source.files or ():
        if file.parent.name != "data" and file.name in ("NOTICE", "cc-by-4.0.LICENSE"):
            (folder / file.name).write_bytes(file.read_binary())


def _name_words(license: dict[str, Any]) -> set[bytes]:
    """Return the words that set a licence apart from its relatives."""
    words = set(fold(license["key"].encode()).split())
    words |= set(fold(to_bytes(license.get("name", ""))).split()) - _IN_ANY_NAME
    return words | {b"later"} if b"plus" in words else words


def _documents(folder: Path) -> Iterator[Document]:
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    for file in sorted(folder.iterdir()):
        if parts := _FRONT_MATTER.match(file.read_text(encoding="utf-8")):
            fields = yaml.load(parts[1], loader)
            if fields.get("is_deprecated") != "yes":
                yield fields, parts[2]


def _compile(
    documents: list[Document], spdx: dict[str, str], name_words: dict[str, set[bytes]]
) -> tuple[list[bytes], list[tuple[str, ...]], dict[str, Array]]:
    vocabulary: dict[bytes, int] = {}
    id_sets: dict[tuple[str, ...], int] = {}
    words: list[int] = []
    roles: list[int] = []
    rows = []
    for fields, text in documents:
        start = len(words)
        keys = re.findall(r"[^\s()]+", fields.get("license_expression", "").lower())
        names = {word for key in keys for word in name_words.get(key, ())}
        # Every second piece stood in double braces, which mark a phrase that must be there.
        for number, piece in enumerate(re.split(r"\{\{(.*?)\}\}", text, flags=re.DOTALL)):
            found = [SYNONYMS.get(w, w) for w in fold(to_bytes(piece)).split() if w not in MARKUP]
            words += [vocabulary.setdefault(word, len(vocabulary) + 1) for word in found]
            roles += [Role.REQUIRED * (number % 2) | Role.NAME * (w in names) for w in found]
        if length := len(words) - start:
            ids = tuple(sorted({spdx[key] for key in keys if key in spdx}))
            kind: int = sum({kind for name, kind in _KINDS.items() if fields.get(name) == "yes"})
            if fields.get("is_false_positive") == "yes":
                ids, kind = (), kind | Kind.CONTINUOUS
            by_length = min(100, 100 * length // _WORDS_FOR_FULL_RELEVANCE)
            relevance = float(fields.get("relevance", by_length))
            coverage = float(fields.get("minimum_coverage", 0))
            id_set = id_sets.setdefault(ids, len(id_sets))
            rows.append((start, length, kind, relevance, coverage, id_set))
    columns = ("starts", "lengths", "kinds", "relevances", "least_coverages", "id_sets")
    arrays = dict(zip(columns, np.array(rows).astype(np.int32).T.copy(), strict=True))
    arrays["words"] = np.array(words, np.min_scalar_type(len(vocabulary)))
    arrays["roles"] = np.array(roles, np.uint8)
    return list(vocabulary), list(id_sets), arrays | _tables(arrays)


def _tables(arrays: dict[str, Array]) -> dict[str, Array]:
    words, starts, lengths = arrays["words"], arrays["starts"], arrays["lengths"]
    numbers, hashes = np.arange(len(starts)), runs(words)
    _, distinct, counts = np.unique(hashes[-1], return_inverse=True, return_counts=True)
    offsets, anchors = [], []
    for start, length in zip(starts.tolist(), lengths.tolist(), strict=True):
        offsets.append(
            counts[distinct[start : start + length - GRAM + 1]].argmin() if length > GRAM else 0
        )
        anchors.append(hashes[min(length, GRAM) - 1][start + offsets[-1]])
    is_loose = (arrays["kinds"] & Kind.CONTINUOUS == 0) & (arrays["least_coverages"] < 100)
    owners = np.repeat(numbers, lengths)
    firsts, lasts = owners[: 1 - GRAM], owners[GRAM - 1 :]
    wanted = (firsts == lasts) & is_loose[firsts]
    grams = Table.of(hashes[-1][wanted], firsts[wanted])
    return {
        "hashes": Hashes(words).between(starts, starts + lengths),
        "gram_counts": np.bincount(grams.rules, minlength=len(starts)).astype(np.int32),
        "anchor_offsets": np.array(offsets, np.int32),
        **Table.of(np.array(anchors), numbers).arrays("anchors"),
        **grams.arrays("grams"),
    }
