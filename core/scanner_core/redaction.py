"""Keeps secrets out of the catalog, records, logs and errors."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

_USER_INFO = re.compile(
    # A password may hold a slash as typed; digits and a slash are a port and a path.
    r"(?<=://)(?:[^/\s:@\[]+:(?!\d+[/?#,])[^\s@]*@(?:[^/\s]*@)?"
    # Azure puts a container's name where others have the user.
    r"|(?<!abfs://)(?<!abfss://)(?<!wasb://)(?<!wasbs://)[^/\s]*@)"
)
_SIGNED_QUERY = re.compile(
    r"(?<=[?&])(?:x-(?:amz|goog)-[\w-]+|sig|signature|awsaccesskeyid|password|secret"
    r"|(?:access_|auth_)?token|api_?key)=[^&\s]*&?",
    re.IGNORECASE,
)
_SHORTEST = 4  # Hiding every "1" or "no" would garble messages and protect nothing.
_secrets: set[str] = set()


def keep_secret(value: object) -> None:
    """Have `redact` hide a text, or every text in a list or mapping."""
    if isinstance(value, str):
        if len(value) >= _SHORTEST:
            _secrets.add(value)
    elif isinstance(value, Mapping):
        keep_secret(list(value.values()))
    elif isinstance(value, list | tuple):
        for each in value:
            keep_secret(each)


def keep_url_secret(text: str) -> None:
    """Have `redact` hide a URL's password even where a library quotes it on its own."""
    if found := _USER_INFO.search(text):
        password = found[0][:-1].partition(":")[2]
        keep_secret([password, unquote(password)])


def known_secrets() -> list[str]:
    """Give the secrets, longest first, so that none leaves a part of another showing."""
    return sorted(_secrets, key=len, reverse=True)


def without_credentials(text: str) -> str:
    """Take the user, password and signature out of the URLs in a text."""
    if "://" not in text:
        return text
    text, signed = _SIGNED_QUERY.subn("", _USER_INFO.sub("", text))
    return text.rstrip("?&") if signed else text


def redact(text: str) -> str:
    """Make a message safe to store or show."""
    # HTTP libraries also quote a URL's path and query on their own.
    text = _SIGNED_QUERY.sub("", without_credentials(text))
    for secret in known_secrets():
        text = text.replace(secret, "***")
    return text
