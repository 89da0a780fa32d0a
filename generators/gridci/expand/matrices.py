"""Named matrices: the union of their rows."""

from __future__ import annotations

from gridci.common import limits
from gridci.common.diagnostics import InputError, Location, Problems, error, listing, suggest
from gridci.expand.rows import Row, cells_of, compile_row
from gridci.expand.rules import Rule, compile_rules
from gridci.expand.selectors import Selectors
from gridci.plan import Cell
from gridci.spec.document import Document
from gridci.spec.matrices import Matrix
from gridci.spec.nodes import Scalar


class Matrices:
    def __init__(self, document: Document, selectors: Selectors, problems: Problems) -> None:
        self.declared: dict[str, Matrix] = {str(name): matrix for name, matrix in document.matrices.items()}
        self.axes = selectors.templates.axes
        self.rules = compile_rules(document.rules, selectors, problems)
        self.effective: set[Rule] = set()
        self.exclusions: dict[str, Rule] = {
            name: Rule(selectors.compile(matrix.exclude), None, None, matrix.exclude.at)
            for name, matrix in self.declared.items()
            if matrix.exclude
        }
        self._problems, self._axes_at = problems, document.place("axes")
        self._cells: dict[str, list[Cell]] = {}
        for name in document.matrices:
            with problems.collecting():
                self.cells(name)

    def choose(self, named: Scalar | None, asked_at: Location) -> Scalar:
        """The named matrix, else the only one declared, else `all`."""
        if named is None and len(self.declared) > 1:
            hint = f"set `matrix` to one of {listing([*self.declared, 'all'])}, on the job or its workflow"
            raise error("there are several matrices, and none is chosen", asked_at, hint)
        return named or Scalar(next(iter(self.declared), "all"), asked_at)

    def rows(self, name: str) -> list[Row]:
        """The matrix's own rows, each laid over its base."""
        if name not in self.declared:
            return [Row({axis: tuple(values) for axis, values in self.axes.items()}, {}, self._axes_at)]
        matrix = self.declared[name]
        base = matrix.base.patterns if matrix.base else {}
        if matrix.rows is not None:
            written = [({**base, **row.patterns}, row.at) for row in matrix.rows]
        else:
            written = [(base, matrix.at)] if matrix.base or not matrix.extends else []
        rows = []
        for patterns, at in written:
            with self._problems.collecting():
                rows.append(compile_row(patterns, self.axes, at))
        return rows

    def rules_of(self, name: str) -> list[Rule]:
        return [*self.rules, self.exclusions[name]] if name in self.exclusions else self.rules

    def cells(self, name: Scalar, extending: tuple[str, ...] = ()) -> list[Cell]:
        if name not in self.declared and name != "all":
            raise error(f"unknown matrix `{name}`", name.at, suggest(name, [*self.declared, "all"]))
        if name in extending:
            raise error(f"`extends` goes in a circle: {' -> '.join((*extending, name))}", name.at)
        limits.enforce(len(extending), limits.NESTING, "levels of `extends`", name.at)
        if name not in self._cells:
            try:
                self._cells[name] = self._expand(name, extending)
            except InputError:
                self._cells[name] = []
                raise
        return self._cells[name]

    def _expand(self, name: Scalar, extending: tuple[str, ...]) -> list[Cell]:
        cells: dict[tuple[tuple[str, str], ...], Cell] = {}

        def add(more: list[Cell], at: Location) -> None:
            for cell in more:
                cells.setdefault(tuple(cell.items()), cell)
            limits.enforce(len(cells), limits.CELLS, f"cells in the matrix `{name}`", at)

        matrix = self.declared.get(name)
        for parent in matrix.extends if matrix else ():
            add(self._not_excluded(name, self.cells(parent, (*extending, name))), parent.at)
        for row in self.rows(name):
            with self._problems.collecting():
                add(cells_of(row, self.rules_of(name), self.axes, self.effective), row.at)
        if not cells and not self._problems.failed:
            raise error(f"the matrix `{name}` has no cell", matrix.at if matrix else name.at, "give it a row")
        return list(cells.values())

    def _not_excluded(self, name: str, cells: list[Cell]) -> list[Cell]:
        exclusion = self.exclusions.get(name)
        kept = [cell for cell in cells if not (exclusion and exclusion.rejects(cell))]
        if exclusion and len(kept) < len(cells):
            self.effective.add(exclusion)
        return kept
