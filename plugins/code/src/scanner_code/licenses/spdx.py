"""SPDX ids and expressions."""

import json
import re
from functools import cache

from scanner_code.licenses import data_file

_OPERATORS = ("and", "or", "with")


def expression_ids(text: str) -> tuple[list[str], bool]:
    """Return the current ids of the expression that starts a text, and whether they say it all."""
    ids, is_clean = [], True
    for word in re.findall(r"[\w.+:-]+", text.lower()):
        word = word.rstrip(".-")
        if id := _ids().get(word) or _ids().get(word.removesuffix("+")):
            ids.append(id)
        elif "licenseref-" in word:
            is_clean = False
        elif word and word not in _OPERATORS:
            # Prose has begun, in which "JSON" and "fair" are only words.
            return ids, False
    return ids, is_clean and bool(ids)


@cache
def _ids() -> dict[str, str]:
    return json.loads(data_file("ids.json").read_bytes())  # type: ignore[no-any-return]
