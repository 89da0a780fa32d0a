"""Works out which pairs of values some valid cell holds."""

from __future__ import annotations

from collections.abc import Sequence

from gridci.common import limits
from gridci.common.diagnostics import Location
from gridci.expand.cover.bits import Numbering, members
from gridci.expand.cover.narrowing import Narrowing
from gridci.expand.cover.solver import Budget, Space


def missing_pairs(
    spaces: Sequence[Space], numbering: Numbering, cells: Sequence[int], budget: Budget, at: Location
) -> list[int]:
    """For each value, those that share a valid cell with it but none of `cells`.

    A value counts as its own partner, so that it is covered even where no other axis is set.
    """
    _refuse_too_many(spaces, numbering, at)
    held = [0] * len(numbering.names)
    for cell in cells:
        for value in members(cell & ~numbering.unset):
            held[value] |= cell & ~numbering.unset
    possible = held.copy()
    for space in spaces:
        _add_pairs(space, numbering, possible, budget)
    return [partners & ~already for partners, already in zip(possible, held, strict=True)]


def _refuse_too_many(spaces: Sequence[Space], numbering: Numbering, at: Location) -> None:
    partners = [0] * len(numbering.names)
    for space in spaces:
        values = space.values & ~numbering.unset
        for value in members(values):
            partners[value] |= values & ~numbering.axis_of[value]
    count = sum(each.bit_count() for each in partners) // 2
    limits.enforce(count, limits.COVER_PAIRS, "pairs of values to cover", at, "split the matrix")


def _add_pairs(space: Space, numbering: Numbering, possible: list[int], budget: Budget) -> None:
    narrowing = Narrowing(space, numbering, budget)
    candidates = members(space.values & ~numbering.unset)
    space.ruled_out = {value: narrowing.ruled_out_by(value) for value in candidates}
    examples = {
        value: cell
        for value in candidates
        if (cell := space.changed(space.example, [value], budget)) is not None
    }
    values = sum(1 << value for value in examples)
    for value, cell in examples.items():
        others = values & ~numbering.axis_of[value] & ~space.ruled_out[value]
        # A value that no clause minds can be put into any valid cell.
        possible[value] |= 1 << value | (others & ~space.risky if space.risky >> value & 1 else others)
        for other in members((others & ~possible[value]) >> value << value):
            if not possible[value] >> other & 1:
                found = space.changed(cell, (value, other), budget)
                if found is not None:
                    for each in members(found & values):
                        possible[each] |= found & values
