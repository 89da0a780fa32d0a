"""Quotes a user's text as one word of shell, in which only variables are special."""

from __future__ import annotations

import re

from gridci.common.diagnostics import Location
from gridci.plan import Hole, Text

_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
# `${{ }}` is GitHub's, and is gone before any shell reads the word.
_VARIABLE = re.compile(rf"\${_NAME}|\$\{{{_NAME}\}}|\$\{{\{{.*?\}}\}}")
_ALTERNATIVE = re.compile(rf"\$\{{{_NAME}:[-+]")


def expandable(text: str, at: Location | None = None) -> Text:
    """Reads `$NAME`, `${NAME}`, `${NAME:-word}` and `${NAME:+word}` at run time. `$$` is a dollar.

    `at` is needed only for text that no template made.
    """
    place = text.at if isinstance(text, Text) else at
    assert place is not None
    spelled = _spell(text)
    pieces: list[str | Hole] = ['"']
    start = 0
    for piece in text.pieces if isinstance(text, Text) else (text,):
        end = start + len(piece.value if isinstance(piece, Hole) else piece)
        part = "".join(spelled[start:end])
        pieces.append(Hole(piece.label, part) if isinstance(piece, Hole) else part)
        start = end
    return Text((*pieces, '"'), place)


def _spell(text: str) -> list[str]:
    """How each character is written between double quotes."""
    spelled = [f"\\{character}" if character in '\\"`$' else character for character in text]
    unclosed: list[re.Match[str]] = []
    index = 0
    while index < len(text):
        if text.startswith("$$", index):
            spelled[index + 1] = ""
            index += 2
        elif found := _VARIABLE.match(text, index):
            spelled[index : found.end()] = found[0]
            index = found.end()
        elif found := _ALTERNATIVE.match(text, index):
            unclosed.append(found)
            index = found.end()
        else:
            if text[index] == "}" and unclosed:
                opening = unclosed.pop()
                spelled[opening.start()] = "$"
                spelled[opening.end() - 1] += '"'
                spelled[index] = '"}'
            index += 1
    return spelled
