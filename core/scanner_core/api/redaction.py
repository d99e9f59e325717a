"""Keeps secrets out of the catalog, records, logs and errors."""

import base64
import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from urllib.parse import quote, quote_plus, unquote

_USER_INFO = re.compile(
    # A password may hold a slash as typed; digits and a slash are a port and a path.
    r"(?<=://)(?:[^/\s:@\[]+:(?!\d+[/?#,])[^\s@]*@(?:[^/\s]*@)?"
    # Azure puts a container's name where others have the user.
    r"|(?<!abfs://)(?<!abfss://)(?<!wasb://)(?<!wasbs://)[^/\s]*@)"
)
_JOIN = r"(?:[_.-]|%5F|%2D)"
_CREDENTIAL_NAME = (
    r"x-(?:amz|goog)-[\w-]+"
    # These words mean a credential at the end of any name, as in `privateToken`.
    r"|[\w.%-]{0,40}(?:token_*|secret|passw(?:or)?d|passphrase|signature|credentials?|jwt"
    rf"|authorization|session{_JOIN}?id|access{_JOIN}?(?:key{_JOIN}?)?id|(?:api|access|secret"
    rf"|private|auth|app|subscription|licen[cs]e|client|account|shared|session){_JOIN}?key)"
    # These are also the ends of other words, such as `bypass`.
    rf"|(?:[\w.%-]{{0,40}}{_JOIN})?(?:sig|auth[nz]?|pwd|pass|hmac|bearer)"
    # With a prefix these are ordinary parameters, such as `station_key`.
    r"|key|rlkey|ticket|sas"
)
_SIGNED_QUERY = re.compile(rf"(?<=[?&;#])(?:{_CREDENTIAL_NAME})=([^&\s]*)&?", re.IGNORECASE)
_BASE64 = re.compile(r"[A-Za-z0-9+/_%-]{4,}=*")
_BASIC = re.compile(r"(?<=\bBasic )[A-Za-z0-9+/]{4,}=*", re.IGNORECASE)
_SHORTEST_IN_QUERY = 8  # A signed URL also has values such as `host` and `3600`.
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
    """Have `redact` hide a URL's password and tokens even where they are quoted on their own."""
    for value in _SIGNED_QUERY.findall(text) if "://" in text else ():
        if len(value) >= _SHORTEST_IN_QUERY:
            keep_secret([value, unquote(value)])
    if found := _USER_INFO.search(text):
        password = found[0][:-1].partition(":")[2]
        keep_secret([password, unquote(password)])


def known_secrets() -> list[str]:
    """Return the secrets, longest first, so that none leaves a part of another showing."""
    return sorted(_secrets, key=len, reverse=True)


def without_credentials(text: str) -> str:
    """Remove the user, password, tokens and signature from the URLs in a text."""
    if "://" not in text:
        return text
    text, signed = _SIGNED_QUERY.subn("", _USER_INFO.sub("", text))
    return text.rstrip("?&;#") if signed else text


def redact(text: str) -> str:
    """Make a message safe to store or show."""
    # HTTP libraries also quote a URL's path and query on their own.
    text = _SIGNED_QUERY.sub("", without_credentials(text))
    spellings, encodings = _forms(frozenset(_secrets))
    text = _BASIC.sub(lambda found: "***" if _is_user_and_password(found[0]) else found[0], text)
    if any(each in text for each in encodings):
        # The whole run goes, since the characters at a secret's edges hold some of its bits.
        text = _BASE64.sub(
            lambda run: "***" if any(e in run[0] for e in encodings) else run[0], text
        )
    for spelling in spellings:
        text = text.replace(spelling, "***")
    return text


@lru_cache(maxsize=1)
def _forms(secrets: frozenset[str]) -> tuple[list[str], set[str]]:
    """Return the ways in which a server may echo the secrets: as text, and in base 64."""
    spellings, encodings = set(secrets), set[str]()
    for secret in secrets:
        data = secret.encode(errors="surrogatepass")
        spellings |= {quote(data, safe=""), quote_plus(data), json.dumps(secret)[1:-1]}
        encodings.update(_in_base64(data))
        if max(secret) <= "\xff":  # HTTP clients write a Basic header in Latin-1.
            encodings.update(_in_base64(secret.encode("latin-1")))
    return sorted(spellings, key=len, reverse=True), encodings


def _in_base64(data: bytes) -> Iterator[str]:
    """Yield the characters that encode only `data`, wherever it starts in a longer text."""
    for before in range(3):
        encoded = base64.b64encode(bytes(before) + data).decode()
        own = encoded[(before * 8 + 5) // 6 : (before + len(data)) * 8 // 6]
        yield from (own, own.replace("+", "-").replace("/", "_"), quote(own, safe=""))


def _is_user_and_password(encoded: str) -> bool:
    try:
        decoded = base64.b64decode(encoded).decode("latin-1")
    except ValueError:
        return False
    return ":" in decoded and decoded.isprintable()
