"""Reads CEDA's messages."""

import re
from typing import NamedTuple

import msgspec

LONGEST = 65_536
_REMOVALS = ("REMOVE", "RMDIR")
_ACTIONS = ("DEPOSIT", "SYMLINK", "00README", "MKDIR", *_REMOVALS)
# A path may hold colons, so it is the action, and the size after it, that end it.
_LINE = re.compile(
    rf"[^:]*:[^:]*:[^:]*:(?P<filepath>.*?):(?P<action>{'|'.join(_ACTIONS)})(?::\s*\d*(?::.*)?)?",
    re.DOTALL,
)


class BadMessage(ValueError):
    """A message that is to be set aside."""


class Message(NamedTuple):
    path: str
    action: str

    @property
    def is_removal(self) -> bool:
        return self.action in _REMOVALS


class _Fields(msgspec.Struct):
    filepath: str
    action: str


def read_message(body: bytes) -> Message:
    """Read JSON with `filepath` and `action`, or `DATE HH:MM:SS:PATH:ACTION:SIZE:TEXT`."""
    if len(body) > LONGEST:
        raise BadMessage(f"it is past the limit of {LONGEST:,} bytes")
    text = body.decode("utf-8-sig", "surrogateescape").strip()
    if text.startswith("{"):
        try:
            fields = msgspec.json.decode(text, type=_Fields)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise BadMessage(f"it is not JSON with a filepath and an action: {error}") from error
    elif line := _LINE.fullmatch(text):
        fields = _Fields(**line.groupdict())
    else:
        raise BadMessage("it is neither a JSON object nor DATE HH:MM:SS:PATH:ACTION:SIZE:TEXT")
    if (action := fields.action.strip().upper()) not in _ACTIONS:
        raise BadMessage(f"the action {fields.action[:40]!r} is none of {', '.join(_ACTIONS)}")
    names = [name for name in fields.filepath.split("/") if name not in ("", ".")]
    if not fields.filepath.startswith("/") or ".." in names or "\0" in fields.filepath:
        raise BadMessage("its path must start with a slash, and hold no .. or null character")
    return Message("/" + "/".join(names), action)
