"""Runs a job's commands with their output in its log, and stops them on request."""

from __future__ import annotations

import enum
import os
import signal
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

Stop = Callable[["subprocess.Popen[bytes]"], bool]  # tells a process to stop; False: try again


class Patience(enum.IntEnum):
    """How many interrupts a command sits out."""

    NONE = 0
    CLEANUP = 1
    ENDLESS = 2


@dataclass
class Interrupts:
    count: int = 0

    def add(self, *_: object) -> None:
        self.count = min(self.count + 1, Patience.ENDLESS)

    def exceed(self, patience: Patience) -> bool:
        return self.count > patience


def stop_process(process: subprocess.Popen[bytes]) -> bool:
    process.terminate()
    return True


def stop_group(process: subprocess.Popen[bytes]) -> bool:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGTERM)
    return True


@dataclass(frozen=True)
class Shell:
    log: Path
    folder: Path
    interrupts: Interrupts
    env: Mapping[str, str] = field(repr=False)

    def say(self, message: str) -> None:
        with self.log.open("a", encoding="utf-8", errors="backslashreplace") as log:
            log.write(f"gridci: {message}\n")

    def run(
        self,
        command: Sequence[str],
        patience: Patience = Patience.ENDLESS,
        stop: Stop = stop_group,
        env: Mapping[str, str] | None = None,
        script: str = "",
        quiet: bool = False,
    ) -> bool:
        """Whether it passed. `quiet` keeps only its errors."""
        with self.log.open("ab") as log, tempfile.TemporaryFile() as given:
            given.write(script.encode())
            given.seek(0)
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                env={**self.env, "PWD": str(self.folder), **(env or {})},
                stdin=given,
                stdout=subprocess.DEVNULL if quiet else log,
                stderr=log,
                start_new_session=True,  # so the terminal's Ctrl-C reaches only gridci
            )
        told = False
        while True:
            try:
                return process.wait(0.1) == 0
            except subprocess.TimeoutExpired:
                told = told or (self.interrupts.exceed(patience) and stop(process))
