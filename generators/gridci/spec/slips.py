"""The mistakes that people usually make in a matrix file, each explained by its cause."""

import re

from gridci.common.diagnostics import Diagnostic, InputError, Location, Source, error
from gridci.spec.nodes import Mapping, Node, describe

_FOREIGN_KEYS = {
    "runs-on": "write `runner: NAME`; `linux`, `macos` and `windows` are built in, others go in `runners`",
    "uses": "an action runs on GitHub alone: write `github: {uses: ...}`",
    "with": "an action's inputs go beside it: `github: {uses: ..., with: ...}`",
    "timeout-minutes": "write `timeout` with a unit, such as `timeout: 10m`",
    "strategy": "declare `axes` and `matrices` at the top level, and choose with `matrix` or `when`",
    "if": "use `when` to choose cells, or a job's `only` to choose at run time",
    "continue-on-error": "write `allow-failure: true`",
    "working-directory": "write `dir`",
    "container": "write `image`",
    "permissions": "write `github: {permissions: ...}`",
    "workflow_dispatch": "write `manual`",
    "script": "write a step: `{name: ..., run: ...}`",
}
_UNQUOTED = (
    (
        r"\{\{.*?\}\}[^,\]}]*",
        "a template at the start of a value, or inside `{...}` or `[...]`, needs quotes",
    ),
    (r"\*[^\s,\]}]*", "a value that starts with `*` needs quotes"),
    (r"[>|]=?\s*[0-9][^\s\]}]*", "a value that starts with `>` needs quotes"),
    (r"![^\s,\]}]+", "a value that starts with `!` needs quotes"),
    (r"[@`%][^\s,\]}]*", "a value that starts with `@`, `%` or a backtick needs quotes"),
)


def foreign_key_hint(key: str) -> str | None:
    return _FOREIGN_KEYS.get(key)


def unquoted_tag(at: Location) -> Diagnostic:
    found = re.search(r"![^\s,\]}]*", at.text[at.column - 1 :])
    word = found[0] if found else "!"
    return Diagnostic("a value that starts with `!` needs quotes", at.find(word), f'write "{word}"')


def odd_key(key: Node, at: Location) -> InputError:
    if isinstance(key, Mapping) and (found := _unquoted(at.source, at.line, at.column)):
        return found
    hint = 'put it in quotes, as in "null"' if key is None else None
    return error(f"a key must be text, but this is {describe(key)}", at if key is None else key.at, hint)


def explain_syntax(source: Source, failure: Exception) -> InputError:
    mark = getattr(failure, "problem_mark", None) or getattr(failure, "context_mark", None)
    line, column = (mark.line + 1, mark.column + 1) if mark else (1, 1)
    at = Location(source, line, column, line, column + 1)
    if "\t" in at.text[: column + 1] or at.text.lstrip(" ").startswith("\t"):
        whole_line = Location(source, line, 1, line, len(at.text) + 1)
        return error("YAML does not allow a tab here", whole_line.find("\t"), "indent with spaces")
    if found := _unquoted(source, line, column):
        return found
    problem = getattr(failure, "problem", None) or "this is not YAML"
    if "mapping values are not allowed" in problem:
        hint = "check the indentation; text that holds `: ` needs quotes or a `|` block"
        return error("unexpected `:`", at, hint)
    context, opened = getattr(failure, "context", None), getattr(failure, "context_mark", None)
    related: tuple[tuple[str, Location], ...] = ()
    if context and opened and opened.line + 1 != line:
        start = opened.line + 1, opened.column + 1
        related = ((context, Location(source, *start, start[0], start[1] + 1)),)
    hint = "check the indentation, and that every quote and bracket is closed"
    return InputError(Diagnostic(f"invalid YAML: {problem}", at, hint, related=related))


def _unquoted(source: Source, line: int, column: int) -> InputError | None:
    """The slip on this line that is nearest before the place where the parser gave up."""
    text = source.lines[line - 1][:2000] if line <= len(source.lines) else ""
    bare = re.sub(r'"(?:[^"\\]|\\.)*"|\'[^\']*\'', lambda quoted: "_" * len(quoted[0]), text)
    slips = [
        (found.start(1), found[1].rstrip(), message)
        for pattern, message in _UNQUOTED
        for found in re.finditer(rf"(?:(?:[:-]\s+|[\[,]\s*)|(?=\{{\{{))({pattern})", bare)
        if found.start(1) <= column
    ]
    if not slips:
        return None
    start, word, message = max(slips)
    hint = "put the whole value in quotes" if word.startswith("{{") else f'write "{word}"'
    return error(message, Location(source, line, start + 1, line, start + 1 + len(word)), hint)
