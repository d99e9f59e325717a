"""The STAC extensions. Each module is a listener of the hook `extend_document`."""

from collections.abc import Callable
from operator import itemgetter
from typing import Any

from scanner_core import listeners


def extender() -> Callable[..., None]:
    """Return a function that calls the hook, and takes its arguments by position."""
    hook = listeners().extend_document
    names, implementations = hook.spec.argnames, hook.get_hookimpls()[::-1]
    if any(each.wrapper or each.hookwrapper or not each.argnames for each in implementations):
        return lambda *arguments: hook(**dict(zip(names, arguments, strict=True)))
    # Going through pluggy takes as long as all the listeners do, for every item.
    calls: list[tuple[Callable[..., Any], Callable[[Any], Any]]] = []
    for each in implementations:
        first, *others = map(names.index, each.argnames)
        pick = itemgetter(first, *others) if others else itemgetter(slice(first, first + 1))
        calls.append((each.function, pick))

    def extend(*arguments: Any) -> None:
        for function, pick in calls:
            function(*pick(arguments))

    return extend
