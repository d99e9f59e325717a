"""Runs Tesseract."""

import io
import os
import subprocess
from collections.abc import Sequence
from typing import TYPE_CHECKING

import attrs

from scanner_core import ScannerError

if TYPE_CHECKING:
    from PIL.Image import Image

ADVICE = "set the indexer's option `ocr: true`"


@attrs.frozen
class Tesseract:
    languages: Sequence[str]

    def version(self) -> str:
        """Return the program's version, or raise if it or one of the languages is missing."""
        installed = _run(["--list-langs"]).splitlines()[1:]
        for language in self.languages:
            if language not in installed:
                raise ScannerError(
                    f"Tesseract lacks the language '{language}'. It has: {', '.join(installed)}. "
                    "On Debian, each is a package such as tesseract-ocr-deu."
                )
        return _run(["--version"]).partition("\n")[0]

    def read(self, image: "Image") -> str:
        # Tesseract treats input that is no image as a list of files, so it gets only our own.
        image.convert("L").save(pixels := io.BytesIO(), "PPM")
        return _run(["stdin", "stdout", "-l", "+".join(self.languages)], pixels.getvalue())


def _run(arguments: list[str], data: bytes = b"") -> str:
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}  # Each core has a worker already.
    try:
        done = subprocess.run(
            ["tesseract", *arguments], input=data, capture_output=True, env=environment
        )
    except FileNotFoundError as error:
        raise ScannerError(
            "OCR needs the program `tesseract`. On Debian: apt install tesseract-ocr"
        ) from error
    if done.returncode:
        raise ScannerError(f"Tesseract failed: {done.stderr.decode(errors='replace')[-300:]}")
    return done.stdout.decode()
