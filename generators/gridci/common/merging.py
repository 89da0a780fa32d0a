"""The one merge rule: mappings merge, lists and scalars replace, null deletes, the later one wins."""

import copy
from typing import Any


def merge(base: Any, *later: Any) -> Any:
    """Lay values over `base`. Nulls stay in the result, so that they can delete from a lower layer too."""
    for over in later:
        if isinstance(base, dict) and isinstance(over, dict):
            # A key knows where it was written, so the later one replaces its equal.
            later_keys = {key: key for key in over}
            merged = {later_keys.get(key, key): value for key, value in base.items()}
            merged.update((key, merge(merged.get(key), value)) for key, value in over.items())
            base = copy.copy(base)
            base.clear()
            base.update(merged)
        else:
            base = over
    return base


def without_nulls(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    kept = copy.copy(value)
    for key, item in value.items():
        if item is None:
            del kept[key]
        elif isinstance(item, dict):
            kept[key] = without_nulls(item)
    return kept


def overlay(base: dict[str, Any], *blocks: dict[str, Any]) -> dict[str, Any]:
    """The final merge, after which nothing is left to delete."""
    result: dict[str, Any] = without_nulls(merge(base, *blocks))
    return result
