"""Writes bumped pins into the matrix's files, once the result is known to compile."""

from __future__ import annotations

import codecs
from dataclasses import dataclass
from pathlib import Path

from gridci import project
from gridci.common.diagnostics import InputError, Location, error
from gridci.files import Change
from gridci.pins import drift, edits
from gridci.repo import Repo
from gridci.spec.source import decode
from gridci.targets.github.actions import Actions


@dataclass(frozen=True)
class _Edited:
    """The work tree as it will be."""

    repo: Repo
    texts: dict[Path, str]

    @property
    def top(self) -> Path:
        return self.repo.top

    def read(self, path: Path, at: Location | None = None) -> bytes | None:
        return self.texts[path].encode() if path in self.texts else self.repo.read(path, at)

    def files(self, folder: Path) -> list[str]:
        return self.repo.files(folder)

    def display(self, path: Path) -> str:
        return self.repo.display(path)


def adopt(loaded: project.Project, out: Path | None) -> tuple[list[drift.Bump], list[Change]]:
    """The bumps, and the changes to the matrix's files and the generated ones that follow from them."""
    bumps = drift.bumps(loaded.changes(out))
    if not bumps:
        return [], loaded.changes(out)
    spec, pins = loaded.spec, Actions(loaded.plan.targets["github"].pins)
    edited = []
    for path in spec.files:
        content = spec.repo.read(path) or b""
        before = decode(str(path), content).lines
        lines = list(before)
        for bump in bumps:
            edits.replace_uses(lines, bump)
            if pins.ref_of(bump.action) == bump.old:
                edits.set_pin(lines, bump)
        if lines != list(before):
            mark = "\ufeff" if content.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE)) else ""
            newline = "\r\n" if b"\r" in content else "\n"
            edited.append(Change("changed", path, "", mark + newline.join(lines)))
    hint = "change the pins in the matrix file by hand"
    try:
        changes = project.load_from(spec.path, _Edited(spec.repo, {c.path: c.new for c in edited})).changes(
            out
        )
    except InputError:
        raise error(
            "cannot write the pins into this file's `targets`", spec.document.place("targets"), hint
        ) from None
    if left := [bump for bump in drift.bumps(changes) if bump in bumps]:
        raise error(f"cannot find where `{left[0].action}@{left[0].old}` is written", hint=hint)
    return bumps, [*edited, *changes]
