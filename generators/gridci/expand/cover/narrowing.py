"""Follows a choice through the clauses, to rule values out without a search."""

from __future__ import annotations

import itertools
import math

from gridci.common.diagnostics import InputError
from gridci.expand.cover.bits import Numbering, members
from gridci.expand.cover.solver import Budget, Clause, Space

_MOST_TRIED = 400  # combinations of the axes that one expression reads


class Narrowing:
    def __init__(self, space: Space, numbering: Numbering, budget: Budget) -> None:
        self._values, self._axis_of, self._budget = space.values, numbering.axis_of, budget
        self._clauses: dict[int, list[Clause]] = {}  # by axis
        self._axes: dict[int, list[int]] = {}
        self._known: dict[tuple[Clause, int], int] = {}
        for clause in space.clauses:
            for axis in self._axes_in(clause.risky):
                self._clauses.setdefault(axis, []).append(clause)

    def ruled_out_by(self, value: int) -> int:
        """Values that no valid cell holds together with this one; not always all of them."""
        allowed = self._values & ~self._axis_of[value] | 1 << value
        pending = {self._axis_of[value]: None}
        while pending:
            for clause in self._clauses.get(pending.popitem()[0], ()):
                self._budget.spend(1)
                if removed := allowed & self._unsupported(clause, allowed):
                    allowed &= ~removed
                    pending.update(dict.fromkeys(self._axis_of[each] for each in members(removed)))
        return self._values & ~allowed

    def _unsupported(self, clause: Clause, allowed: int) -> int:
        """The values that none of the clause's remaining ways to hold can keep."""
        removed = clause.risky
        for avoided in clause.ways:
            if all(allowed & axis & ~avoided for axis in self._axes_in(avoided)):
                removed &= avoided
        if clause.test and removed:
            key = clause, allowed & clause.reads
            if key not in self._known:
                self._known[key] = self._failing(*key)
            removed &= self._known[key]
        return removed

    def _failing(self, clause: Clause, allowed: int) -> int:
        """The values with which the clause's test never passes."""
        choices = [[1 << value for value in members(allowed & axis)] for axis in self._axes_in(clause.reads)]
        if (count := math.prod(map(len, choices))) > _MOST_TRIED:
            return 0
        self._budget.spend(count)
        for seen in map(sum, itertools.product(*choices)):
            try:
                if seen & allowed and clause.passes(seen, self._budget):
                    allowed &= ~seen
            except InputError:  # another rule may keep every cell away from these values
                allowed &= ~seen
        return allowed

    def _axes_in(self, values: int) -> list[int]:
        if values not in self._axes:
            self._axes[values] = list(dict.fromkeys(self._axis_of[value] for value in members(values)))
        return self._axes[values]
