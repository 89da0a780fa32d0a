from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gridci.commands import options

if TYPE_CHECKING:
    from gridci.explain.lines import Line

_TEXT_WIDTH = 84  # each line's place in the file stands to the right of this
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
    console.echo("\n".join(row for line in lines for row in _rows(line)).lstrip("\n"))


def _rows(line: Line) -> Iterator[str]:
    from gridci.commands import console

    indent = (0, 4, 8)[line.depth]
    first, *rest = _wrapped(console.printable(line.text), _TEXT_WIDTH - indent)
    mark, colour = _MARKS[line.verdict]
    margin = f"  {click.style(mark, fg=colour, bold=True)} " if line.verdict else " " * indent
    place = ""
    if line.at:
        gap = " " * (max(0, _TEXT_WIDTH - indent - console.width(first)) + 2)
        place = gap + console.styled(f"{line.at.source.path}:{line.at.line}", dim=True)
    if line.depth == 0:
        yield ""
    yield margin + click.style(first, bold=line.depth == 0) + place
    yield from (" " * indent + click.style(row, bold=line.depth == 0) for row in rest)


def _wrapped(text: str, width: int) -> list[str]:
    """Keeps a quotation whole where it fits on a line. NUL, which printable text lacks, glues it together."""
    glued = re.sub("`[^`]*`", lambda q: q[0].replace(" ", "\0") if len(q[0]) < width - 2 else q[0], text)
    rows = textwrap.wrap(glued, width, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False)
    return [row.replace("\0", " ") for row in rows] or [""]
