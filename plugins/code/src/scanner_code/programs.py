"""The system's programs and libraries that this package stands on."""

from scanner_core import ScannerError


def missing(name: str, *, apt: str, brew: str) -> ScannerError:
    return ScannerError(
        f"{name} is not installed. Run: apt-get install {apt}  (on macOS: brew install {brew})"
    )
