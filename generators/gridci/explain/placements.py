"""Which matrix each job draws on in each workflow, and the selected cells that it is offered."""

from __future__ import annotations

from dataclasses import dataclass, field

from gridci.common import names
from gridci.common.diagnostics import Location
from gridci.expand.planner import Expansion
from gridci.explain.selection import Selection
from gridci.plan import Cell, Workflow
from gridci.spec.inheritance import JobDefinition
from gridci.spec.nodes import Mapping


@dataclass(frozen=True)
class Placement:
    """A job on one matrix, in all the workflows that put it there."""

    definition: JobDefinition
    matrix: str
    own: Mapping  # the job as written, without what it inherits
    offered: list[tuple[Workflow, list[Cell]]] = field(default_factory=list)

    def place(self, key: str) -> Location:
        return next((written.at for written in self.own if written == key), self.definition.job.place(key))

    @property
    def cells(self) -> list[Cell]:
        return list({tuple(cell.items()): cell for _, cells in self.offered for cell in cells}.values())


def placements(expansion: Expansion, selection: Selection, only: str | None) -> list[Placement]:
    spec, matrices = expansion.workflows.spec, expansion.workflows.matrices
    declared = expansion.workflows.declared()
    placed: dict[tuple[str, str], Placement] = {}
    selected: dict[str, list[Cell]] = {}
    for workflow in expansion.plan.workflows:
        if only not in (None, workflow.name):
            continue
        # The default workflow is made anew on each call, so it has no identity to match.
        name = next((n for n, each in declared.items() if each.place == workflow.place), next(iter(declared)))
        written = declared[name]
        value = written.each and _value_of(workflow, name, written.each, selection)
        for job, definition in spec.jobs.items():
            if written.jobs is not None and job not in written.jobs:
                continue
            matrix = matrices.choose(definition.job.matrix or written.matrix, definition.name.at)
            if matrix not in selected:
                selected[matrix] = selection.among(matrices.cells(matrix))
            cells = selected[matrix]
            if written.each and any(written.each in cell for cell in matrices.cells(matrix)):
                cells = [cell for cell in cells if cell.get(written.each) == value]
            placement = Placement(definition, matrix, spec.document.jobs[definition.name])
            placed.setdefault((job, matrix), placement).offered.append((workflow, cells))
    return list(placed.values())


def _value_of(workflow: Workflow, declared_name: str, axis: str, selection: Selection) -> str | None:
    """The value of `each` that a workflow stands for. Where `per` drops that axis, only its name tells."""
    in_cells = (job.cell[axis] for job in workflow.jobs if axis in job.cell)
    values = selection.axes[axis]
    in_name = (v for v in values if workflow.name == f"{declared_name}-{names.slug(values[v].word)}")
    return next(in_cells, None) or next(in_name, None)
