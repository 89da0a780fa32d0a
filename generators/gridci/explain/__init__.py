"""Says why cells are in or out of each matrix, and what runs on them. See docs/explain-and-report.md."""

from __future__ import annotations

from collections.abc import Sequence

from gridci.common.diagnostics import error, suggest
from gridci.expand.planner import Expansion
from gridci.expand.selectors import from_arguments
from gridci.explain.cells import explain_matrices
from gridci.explain.jobs import explain_jobs
from gridci.explain.lines import Line
from gridci.explain.placements import placements
from gridci.explain.selection import Selection


def explain(expansion: Expansion, select: Sequence[str], workflow: str | None = None) -> list[Line]:
    """`workflow`, if given, is one of the plan's."""
    matrices = expansion.workflows.matrices
    selection = Selection(from_arguments(select, matrices.axes), matrices.axes)
    for axis, values in selection.domains.items():
        if not values:
            raise error(f"no value of `{axis}` matches the selection", hint=suggest("", matrices.axes[axis]))
    placed = placements(expansion, selection, workflow)
    used = [each.matrix for each in placed]
    names = used if workflow else [*matrices.declared, *used]
    return [
        *explain_matrices(matrices, expansion.workflows.spec.document, names, selection),
        *explain_jobs(placed, expansion.workflows.context.selectors),
    ]
