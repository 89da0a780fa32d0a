"""How a run ended."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Verdict = Literal["passed", "failed", "allowed", "skipped", "cancelled", "left out"]
_WORTH_SAYING = ("failed", "cut-off", "flaky", "allowed", "cancelled")


@dataclass(frozen=True)
class Outcome:
    verdict: Verdict
    note: str = ""
    seconds: float | None = None  # None if it never started

    @property
    def holds_back(self) -> bool:
        """Whether the runs that wait for this one are skipped."""
        return self.verdict in ("failed", "skipped", "cancelled")


def remarks(state: Path) -> list[str]:
    """Each step that did not simply pass, from the records that state.sh describes."""
    found = []
    try:
        for line in (state / "index").read_text(encoding="utf-8", errors="replace").split("\n")[:-1]:
            folder, _, name = line.partition(" ")
            result, *fields = (state / "steps" / folder / "record").read_text(encoding="utf-8").split(" ")
            failure = fields[-1].strip() if fields else ""
            if result in _WORTH_SAYING:
                found.append(f"{name}: {result}" + ("" if failure in ("", "unknown") else f" ({failure})"))
    except OSError:
        pass  # the job did not get far enough to leave any
    return found
