from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gridci.commands import options

if TYPE_CHECKING:
    from gridci.explain.lines import Line

_NARROWEST, _WIDEST = 28, 84  # columns of text; each line's place in the file stands to the right of them
_MARKS = {"yes": ("+", "green"), "no": ("-", "red"), "some": ("~", "yellow"), None: (" ", None)}


@click.command(
    "explain",
    epilog=options.examples("explain --select python=3.12 --select os=macos", "explain --select 'cuda=>=12'"),
)
@options.matrix_file
@options.select
@options.workflow
def command(file: Path | None, select: tuple[str, ...], workflow: str | None) -> None:
    """Say why cells, jobs and tests are in or out."""
    from gridci import project
    from gridci.commands import console
    from gridci.explain import explain

    if not select:
        raise click.UsageError("Say which cells to explain, with --select AXIS=PATTERN.")
    loaded = project.load(file)
    loaded.jobs(workflow)  # refuses an unknown workflow
    lines = explain(loaded.expansion, select, workflow)
    width = _text_width(lines)
    console.echo("\n".join(row for line in lines for row in _rows(line, width)).lstrip("\n"))


def _place(line: Line) -> str:
    return f"{line.at.source.path}:{line.at.line}" if line.at else ""


def _text_width(lines: Sequence[Line]) -> int:
    from gridci.commands import console

    if (columns := console.columns()) is None:
        return _WIDEST
    room = columns - 2 - max((console.width(_place(line)) for line in lines), default=0)
    return max(_NARROWEST, min(_WIDEST, room))


def _rows(line: Line, width: int) -> Iterator[str]:
    from gridci.commands import console

    indent = (0, 4, 8)[line.depth]
    first, *rest = _wrapped(console.printable(line.text), width - indent)
    mark, colour = _MARKS[line.verdict]
    margin = f"  {click.style(mark, fg=colour, bold=True)} " if line.verdict else " " * indent
    place = ""
    if line.at:
        gap = " " * (max(0, width - indent - console.width(first)) + 2)
        place = gap + console.styled(_place(line), dim=True)
    if line.depth == 0:
        yield ""
    yield margin + click.style(first, bold=line.depth == 0) + place
    yield from (" " * indent + click.style(row, bold=line.depth == 0) for row in rest)


def _wrapped(text: str, width: int) -> list[str]:
    """Keeps a quotation whole where it fits on a line. NUL, which printable text lacks, glues it together."""
    glued = re.sub("`[^`]*`", lambda q: q[0].replace(" ", "\0") if len(q[0]) < width - 2 else q[0], text)
    rows = textwrap.wrap(glued, width, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False)
    return [row.replace("\0", " ") for row in rows] or [""]
