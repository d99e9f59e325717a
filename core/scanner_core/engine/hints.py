"""Packages that Scanner can suggest to a user who lacks them."""

import shlex
from importlib import metadata
from urllib.parse import unquote

import attrs
import msgspec


@attrs.frozen
class Hint:
    """A package that may not be installed, and what it would bring."""

    folder: str
    """Where it is in a checkout."""
    plugins: tuple[str, ...]
    claims: str = ""
    """A pattern for the URIs that its first plugin, an extraction method, can read."""
    needs: tuple[str, ...] = ()
    """The folders of the packages that it depends on."""

    def command(self) -> str:
        """Return the install command. It names the core's path too, as no index has it."""
        text = metadata.distribution("scanner-core").read_text("direct_url.json")
        origin = msgspec.json.decode(text or "{}")
        folders = (*self.needs, self.folder)
        if "vcs_info" in origin:
            url = f"git+{origin['url']}"
            return shlex.join(
                ["pip", "install", url, *(f"{url}#subdirectory={f}" for f in folders)]
            )
        if "dir_info" in origin:
            path = unquote(origin["url"].removeprefix("file://"))
            return shlex.join(["pip", "install", path, *(f"{path}/{f}" for f in folders)])
        return f"pip install . {' '.join(folders)}  (in a checkout of Scanner)"
