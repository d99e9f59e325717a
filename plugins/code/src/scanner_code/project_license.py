"""A project's own licence, from its manifests and its top-level licence files."""

import re
from collections.abc import Iterable
from typing import Any

from scanner_code.manifests.codemeta import SPDX, each, unique

_NAME = (
    r"(?:[al]?gpl|apache|artistic|boost|0?bsd|bsl|cc|cddl|code|epl|eupl|isc|lesser|lib|mit|mpl|zlib)"
    r"(?:[-_.]?(?:v?\d|clause|by|sa|only|or|later|txt))*"
)
_LICENSE_FILE = re.compile(
    rf"(?i)(?:{_NAME}[-_.])?(?:(?:un)?licen[sc]e|copying|copyright)\d?(?:[-_.]?{_NAME})?"
    r"(?:\.(?:adoc|html?|markdown|md|org|rdoc|rst|te?xt))?"
)
"""LICENSE-MIT is named for a licence, but LICENSE-zstd for bundled code."""
_GNU_CHOICE = re.compile(r"-(only|or-later)$")


def is_license_file(name: str) -> bool:
    """Return whether a name is that of a file in which a project states its own licence."""
    return bool(_LICENSE_FILE.fullmatch(name))


def own_licenses(declared: Any, in_files: Iterable[str]) -> list[Any]:
    """Return CodeMeta's `license` values, from those of the manifests and the files' SPDX ids."""
    ids, in_files = spdx_ids(declared), sorted(in_files)
    # The text of a GNU licence does not say whether later versions apply, but a manifest does.
    settled = {_GNU_CHOICE.sub("", id) for id in ids}
    # The LGPL is shipped with the GPL, on which it builds.
    if any(id.startswith("LGPL-3.0") for id in in_files):
        settled.add("GPL-3.0")
    ids += [id for id in in_files if _GNU_CHOICE.sub("", id) not in settled]
    ids = [
        id for id in ids if not (id.endswith("-only") and id.replace("-only", "-or-later") in ids)
    ]
    # Beside an id, a name such as "BSD" is a vaguer word for the same licence.
    return unique(SPDX + id for id in ids) or unique(each(declared))


def spdx_ids(licenses: Any) -> list[str]:
    """Return the SPDX ids among CodeMeta's `license` values."""
    urls = (one for one in each(licenses) if isinstance(one, str))
    return [url.removeprefix(SPDX) for url in urls if url.startswith(SPDX)]
