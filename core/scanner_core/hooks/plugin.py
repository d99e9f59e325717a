"""What every kind of plugin has."""

from typing import ClassVar

import pluggy

HOOKS_VERSION = 1

hookspec = pluggy.HookspecMarker("scanner")
hookimpl = pluggy.HookimplMarker("scanner")


class Plugin:
    """An attrs class whose fields are its options and whose docstring is its help.

    A ValueError raised while it is made is reported as a config error, with file and line.
    """

    hooks_version: ClassVar[int] = HOOKS_VERSION
    """The version of the hooks that the plugin was built for."""

    result_version: ClassVar[int | None] = None
    """Increase it when the same input gives a different result. Cached results then expire."""

    libraries: ClassVar[tuple[str, ...]] = ()
    """Distributions whose upgrade makes the plugin's saved results stale."""

    @hookspec
    def tool_version(self) -> str:
        """Give the version of a program or data set that results depend on.

        Called before any work. Raise ScannerError, with the install command, if it is missing.
        """
        return ""
