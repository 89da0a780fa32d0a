"""Remembers results for frozen objects that cannot be hashed."""

import functools
import weakref
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def once_each(function: Callable[[T], R]) -> Callable[[T], R]:
    """Goes by identity, and forgets a result when its object is freed."""
    results: dict[int, tuple[R, weakref.ref[T]]] = {}

    @functools.wraps(function)
    def remembered(subject: T) -> R:
        if (key := id(subject)) not in results:
            results[key] = function(subject), weakref.ref(subject, lambda _: results.pop(key))
        return results[key][0]

    return remembered
