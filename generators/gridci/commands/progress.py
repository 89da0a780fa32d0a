"""Shows a local run as it happens."""

from __future__ import annotations

import collections
import re
import shutil
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import click

from gridci.commands import console
from gridci.common.durations import format_duration
from gridci.local.job import LocalJob
from gridci.local.outcome import Outcome
from gridci.local.shell import Interrupts

COLOURS = {"passed": "green", "failed": "red", "allowed": "yellow", "cancelled": "yellow"}
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
_TAIL = 30  # lines shown of a failed run whose log was not
_ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\))")
_STOPPING = {1: "Stopping. Cleanup steps still run; interrupt again to skip them.", 2: "Skipping cleanup."}


class _Log:
    def __init__(self, path: Path) -> None:
        self._path, self._offset, self._unfinished = path, 0, b""
        self.tail: collections.deque[str] = collections.deque(maxlen=_TAIL)

    def news(self, ended: bool) -> list[str]:
        """The lines since the last call, as text that cannot move the cursor."""
        with self._path.open("rb") as file:
            file.seek(self._offset)
            *lines, self._unfinished = (self._unfinished + file.read()).split(b"\n")
            self._offset = file.tell()
        lines += [self._unfinished] if ended and self._unfinished else []
        texts = (line.decode(errors="replace").rstrip("\r").rpartition("\r")[2] for line in lines)
        shown = [console.printable(_ESCAPES.sub("", text).expandtabs()) for text in texts]
        self.tail.extend(shown)
        return shown


class Progress:
    """`live` keeps a line for each running job at the bottom. `stream` prints every line of every log."""

    def __init__(self, ids: Sequence[str], interrupts: Interrupts, live: bool, stream: bool) -> None:
        self._interrupts, self._live, self._stream = interrupts, live, stream
        self._width, self._total = max(map(len, ids)), len(ids)
        self._logs: dict[str, _Log] = {}
        self._drawn = self._announced = 0

    def tick(self, running: Sequence[LocalJob], waiting: int) -> None:
        lines = [line for run in running for line in self._news(run, ended=False)]
        if self._announced < self._interrupts.count:
            self._announced = self._interrupts.count
            lines.append(click.style(_STOPPING[self._announced], fg="yellow"))
        self._show(lines, self._status(running, waiting) if self._live else [])

    def ended(self, run: LocalJob, outcome: Outcome) -> None:
        lines = self._news(run, ended=True)
        tail = self._logs.pop(run.job.id).tail
        if outcome.verdict == "failed" and not self._stream:
            lines += [self._prefixed(run, line) for line in tail]
        verdict = click.style(outcome.verdict, fg=COLOURS.get(outcome.verdict), bold=True)
        self._show([*lines, self._prefixed(run, f"{verdict} after {spent(outcome.seconds)}")], [])

    def _news(self, run: LocalJob, ended: bool) -> list[str]:
        lines = self._logs.setdefault(run.job.id, _Log(run.log)).news(ended)
        return [self._prefixed(run, line) for line in lines] if self._stream else []

    def _prefixed(self, run: LocalJob, line: str) -> str:
        return f"{click.style(f'{run.job.id:<{self._width}} |', fg='cyan')} {line}".rstrip()

    def _status(self, running: Sequence[LocalJob], waiting: int) -> list[str]:
        columns, rows = shutil.get_terminal_size()
        now, lines = time.monotonic(), []
        spinner = _SPINNER[int(now * 10) % len(_SPINNER)]
        for run in running[: max(1, rows - 3)]:
            tail = self._logs[run.job.id].tail
            text = f"{spinner} {run.job.id:<{self._width}}  {spent(now - run.began):>5}  {run.activity}"
            text = _cut(console.printable(text), columns - 1)
            latest = f"  {tail[-1]}" if tail and not self._stream else ""
            lines.append(text + click.style(_cut(latest, columns - 1 - console.width(text)), dim=True))
        counts = f"{self._total - len(running) - waiting} done, {len(running)} running, {waiting} waiting"
        return [*lines, click.style(_cut(counts, columns - 1), bold=True)]

    def _show(self, lines: list[str], status: list[str]) -> None:
        if self._drawn:
            sys.stdout.write(f"\r\x1b[{self._drawn}A\x1b[J")
        self._drawn = len(status)
        if lines or status:
            console.echo("\n".join([*lines, *status]))


def spent(seconds: float | None) -> str:
    return "-" if seconds is None else format_duration(round(seconds))


def _cut(text: str, room: int) -> str:
    text = text[: max(0, room)]
    while text and console.width(text) > room:
        text = text[:-1]
    return text
