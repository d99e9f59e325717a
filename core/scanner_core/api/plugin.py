"""What every kind of plugin has."""

from typing import ClassVar

import pluggy

HOOKS_VERSION = 1
"""The version of the hooks that this release calls."""

hookspec = pluggy.HookspecMarker("scanner")
hookimpl = pluggy.HookimplMarker("scanner")
"""Marks a method or a listener's function as a hook, so that its name and arguments are checked."""


class Plugin:
    """An attrs class whose fields are its options and whose docstring is its help.

    A ValueError raised by its constructor is reported as a config error, with file and line.
    """

    # Not HOOKS_VERSION: a plugin that declares nothing must not pass for one of a later version.
    hooks_version: ClassVar[int] = 1
    """The version of the hooks that the plugin was written for."""

    result_version: ClassVar[int | None] = None
    """Increase it whenever the same input has a different result, so that cached results expire.

    With None, they expire at every release of the plugin and at every edit to its code.
    """

    libraries: ClassVar[tuple[str, ...]] = ()
    """The distributions whose upgrade expires the plugin's cached results."""

    @hookspec
    def tool_version(self) -> str:
        """Return the version of a program or data set that results depend on.

        Called before any work. Raise ScannerError, with the install command, if it is missing.
        """
        return ""
