"""Finds a valid cell of one row, close to a given one, without listing the row."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from gridci.common import limits
from gridci.expand.cover.bits import Numbering, members
from gridci.expand.rules import Rule

_EVALUATION_STEPS = 30  # what running a test costs, next to looking at a pattern


class GaveUp(Exception):
    """The budget ran out before the answer was known."""


@dataclass
class Budget:
    steps: int

    @classmethod
    def for_matrix(cls) -> Budget:
        return cls(limits.COVER_STEPS)

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise GaveUp


@dataclass(eq=False)
class Clause:
    """Holds for a cell that avoids every value of one of `ways`, or else passes `test`."""

    rule: Rule | None
    ways: tuple[int, ...]
    test: Callable[[int], bool] | None = None
    reads: int = 0  # all values of the axes that `test` looks at
    _verdicts: dict[int, bool] = field(default_factory=dict)

    @property
    def risky(self) -> int:
        """The values that can break the clause."""
        return functools.reduce(operator.or_, self.ways, self.reads)

    def holds(self, cell: int, budget: Budget | None = None) -> bool:
        for avoided in self.ways:
            if not cell & avoided:
                return True
        return self.passes(cell, budget)

    def passes(self, cell: int, budget: Budget | None) -> bool:
        if self.test is None:
            return False
        seen = cell & self.reads
        if seen not in self._verdicts:
            if budget:
                budget.spend(_EVALUATION_STEPS + 3 * seen.bit_count())
            self._verdicts[seen] = self.test(seen)
        return self._verdicts[seen]

    def ways_out(self, cell: int) -> list[int]:
        """For a cell that breaks the clause: any cell that does not, avoids one of these sets."""
        return [*self.ways, *(1 << value for value in members(cell & self.reads))]


class Space:
    """The product of `values`, less what the clauses reject. `example` is one of its cells."""

    def __init__(self, values: int, numbering: Numbering) -> None:
        self.values, self._axis_of = values, numbering.axis_of
        self.example = sum((own := values & axis) & -own for axis in numbering.axes.values())
        self.clauses: list[Clause] = []
        self.risky = 0  # the values that can make a valid cell invalid
        self.ruled_out: dict[int, int] = {}  # for a value, others that are known never to go with it
        self.blamed: dict[Rule, None] = {}
        self._watching: dict[int, list[Clause]] = {}

    def restrict(self, clause: Clause, budget: Budget) -> bool:
        """Adds the clause, and says whether any cell is left. If not, `blamed` has the rules at fault."""
        if any(not avoided & self.values for avoided in clause.ways):
            return True
        self.clauses.append(clause)
        self.risky |= clause.risky
        for value in members(clause.risky & self.values):
            self._watching.setdefault(value, []).append(clause)
        self.blamed = {}
        found = self._repair(self.example, self.values, self.example, [clause], budget)
        self.example = found or self.example
        return found is not None

    def holds(self, cell: int) -> bool:
        return not cell & ~self.values and all(clause.holds(cell) for clause in self.clauses)

    def changed(self, cell: int, wanted: Iterable[int], budget: Budget, frozen: int = 0) -> int | None:
        """A cell like this valid one but with the `wanted` values, and with none of the `frozen` ones."""
        allowed, moved = self.values & ~frozen, cell
        for value in wanted:
            others = ~self._axis_of[value]
            allowed &= (others | 1 << value) & ~self.ruled_out.get(value, 0)
            moved = moved & others | 1 << value
        start = self._within(moved, allowed, cell)
        if start is None or not start & ~cell & self.risky:
            return start
        return self._repair(start, allowed, cell, (), budget)

    def adopted(self, cell: int, wanted: Sequence[int], budget: Budget) -> int | None:
        """A cell with the `wanted` values that is like this one, which comes from another space."""
        allowed = self.values
        for value in wanted:
            others = ~self._axis_of[value]
            allowed &= (others | 1 << value) & ~self.ruled_out.get(value, 0)
            cell = cell & others | 1 << value
        moved = self._within(cell, allowed, self.example)
        if moved is None or not self.clauses:
            return moved
        return self._repair(moved, allowed, self.example, (), budget)

    def _repair(
        self, cell: int, allowed: int, valid: int, suspects: Sequence[Clause], budget: Budget
    ) -> int | None:
        """Depth first: take the broken clause with the fewest ways out, and try each. Misses no solution."""
        stack = [(cell, allowed)]
        while stack:
            cell, allowed = stack.pop()
            watching = (c for value in members(cell & ~valid) for c in self._watching.get(value, ()))
            clauses = dict.fromkeys((*suspects, *watching))
            budget.spend(3 + len(clauses))
            broken = [clause for clause in clauses if not clause.test and not clause.holds(cell)]
            # An expression may fail on a cell that patterns rule out, so it is asked last.
            broken = broken or [c for c in clauses if c.test and not c.holds(cell, budget)]
            if not broken:
                return cell
            self.blamed.update((clause.rule, None) for clause in broken if clause.rule)
            options = [self._branches(clause, cell, allowed, valid) for clause in broken]
            budget.spend(sum(map(len, options)))
            stack += reversed(min(options, key=len))
        return None

    def _branches(self, clause: Clause, cell: int, allowed: int, valid: int) -> list[tuple[int, int]]:
        branches = []
        for avoided in clause.ways_out(cell):
            if (moved := self._within(cell, allowed & ~avoided, valid)) is not None:
                branches.append((moved, allowed & ~avoided))
                axis = self._axis_of[avoided.bit_length() - 1]
                if not avoided & ~axis:  # later branches need not try this way again
                    allowed &= avoided | ~axis
        return branches

    def _within(self, cell: int, allowed: int, preferred: int) -> int | None:
        """The cell with each value that is not allowed replaced by one that is."""
        while wrong := cell & ~allowed:
            axis = self._axis_of[wrong.bit_length() - 1]
            if not (choices := allowed & axis):
                return None
            cell = cell & ~axis | (choices & preferred or choices & -choices)
        return cell
