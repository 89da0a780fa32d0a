"""Patterns for paths, branches and tags: `*` stays within one folder and `**` crosses any number."""

import fnmatch
import functools
import re

_TOKEN = re.compile(r"\*\*/|\*\*|\*|\?|\[!?[^\]\[/]+\]|.", re.DOTALL)
_WILDCARDS = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def is_glob(pattern: str) -> bool:
    return any(len(token) > 1 or token in _WILDCARDS for token in _TOKEN.findall(pattern))


def fixed_ends(pattern: str) -> tuple[str, str]:
    """The text before the first wildcard, and the text after the last."""
    spans = [found.span() for found in _TOKEN.finditer(pattern) if is_glob(found[0])]
    return (pattern[: spans[0][0]], pattern[spans[-1][1] :]) if spans else (pattern, "")


def normalise(pattern: str) -> str:
    """Spell out the short forms `./x`, `docs/` and `**.md`, so that `**` is always a whole segment."""
    pattern = pattern.removeprefix("./")
    pattern = re.sub(r"(^|/)\*\*(?=[^/*])", r"\1**/*", pattern)
    return pattern + "**" if pattern.endswith("/") else pattern


def escape(path: str) -> str:
    return re.sub(r"([*?])", r"[\1]", path)


@functools.lru_cache
def to_regex(pattern: str) -> str:
    """An unanchored expression that POSIX, RE2, Java and Python all read alike."""
    return "".join(_translate(token) for token in _TOKEN.findall(pattern))


def _translate(token: str) -> str:
    if token in _WILDCARDS:
        return _WILDCARDS[token]
    if len(token) > 1:
        return "[^/" + token[2:] if token[1] == "!" else token
    return "\\" + token if token in r"\.+()[]{}^$|" else token


def matches(pattern: str, path: str) -> bool:
    """Segment by segment, since a backtracking expression can take exponential time."""
    names = path.split("/")
    segments = pattern.split("/")
    if segments[-1] == "**":
        segments.append("*")
    reached = {0}
    for segment in segments:
        if segment == "**":
            reached = set(range(min(reached), len(names)))
        else:
            reached = {i + 1 for i in reached if i < len(names) and fnmatch.fnmatchcase(names[i], segment)}
        if not reached:
            return False
    return len(names) in reached


def matches_any(patterns: tuple[str, ...], path: str) -> bool:
    return any(matches(pattern, path) for pattern in patterns)
