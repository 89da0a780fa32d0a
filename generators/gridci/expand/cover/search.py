"""Builds a cover greedily, then drops one cell at a time and mends the gaps by tabu search."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from typing import TypeVar

from gridci.expand.cover.bits import Numbering, members
from gridci.expand.cover.solver import Budget, GaveUp, Space
from gridci.expand.cover.table import Table

T = TypeVar("T")

# Work is counted in candidate moves, or what takes as long. Time never counts.
_WORK = 1_600_000
_PATIENCE_PER_PAIR = 400  # the work to spend on one size, for each pair to cover
_MOVE_STEPS = 150  # for the solver to make one move valid; a harder move is passed over
_SPACES_TRIED = 8
_TABU_MOVES = 2


def cells_for(wanted: Sequence[int], spaces: Sequence[Space], numbering: Numbering) -> list[int]:
    """Valid cells that hold every wanted pair."""
    search = _Search(wanted, spaces, numbering)
    search.fill()
    return search.shrink()


class _Search:
    def __init__(self, wanted: Sequence[int], spaces: Sequence[Space], numbering: Numbering) -> None:
        self.wanted, self.spaces, self.numbering = wanted, spaces, numbering
        self.table = Table(wanted, numbering)
        self.random = random.Random(0).random  # the one method whose results Python promises to keep
        self.work = 0
        self.moves = 0
        self.changed_at: list[dict[int, int]] = [{} for _ in numbering.axes]  # for each axis, by slot
        self.spaces_with = [0] * len(wanted)
        for index, space in enumerate(spaces):
            for value in members(space.values):
                self.spaces_with[value] |= 1 << index

    def fill(self) -> None:
        """Adds cells until no pair is missing, each around the value that misses the most."""
        missing, budget = self.table.missing, Budget.for_matrix()
        while needy := [value for value, partners in enumerate(missing) if partners]:
            value = max(needy, key=lambda each: missing[each].bit_count())
            while missing[value]:
                pair = value, max(members(missing[value]), key=lambda each: missing[each].bit_count())
                self.table.add(*max(self._new_cells(pair, budget), key=lambda new: self._novelty(new[0])))
                if len(needy) < 500:  # with more, looking for the neediest would take most of the time
                    break

    def _novelty(self, cell: int) -> int:
        return sum((self.table.missing[value] & cell).bit_count() for value in members(cell))

    def _new_cells(self, pair: tuple[int, int], budget: Budget) -> Iterator[tuple[int, Space]]:
        tried = 0
        for space in self._shuffled(self._spaces_with(pair)):
            if (cell := space.changed(space.example, pair, budget)) is not None:
                yield self._completed(cell, pair, space), space
                if (tried := tried + 1) == _SPACES_TRIED:
                    return

    def _completed(self, cell: int, pair: tuple[int, int], space: Space) -> int:
        """Gives each other axis in turn the value that adds the most pairs."""
        missing, axis_of = self.table.missing, self.numbering.axis_of
        open_axes = [axis for axis in self.numbering.axes.values() if (axis & space.values).bit_count() > 1]
        open_axes = [axis for axis in open_axes if axis not in (axis_of[pair[0]], axis_of[pair[1]])]
        decided = cell & ~sum(open_axes)
        frozen = (axis_of[pair[0]] | axis_of[pair[1]]) & ~cell
        for axis in self._shuffled(open_axes):
            ranked = [
                ((missing[value] & decided).bit_count(), missing[value].bit_count(), self.random(), value)
                for value in members(axis & space.values)
            ]
            for *_, value in sorted(ranked, reverse=True):
                if moved := self._moved(space, cell, [value], frozen):
                    cell = moved
                    break
            decided |= cell & axis
            frozen |= axis & ~cell
        return cell

    def shrink(self) -> list[int]:
        table, fewest = self.table, self._lower_bound()
        patience = _PATIENCE_PER_PAIR * sum(partners.bit_count() for partners in self.wanted) // 2
        self.work = 0
        while True:
            best = list(table.cells.values())
            if len(best) <= fewest or self.work >= _WORK:
                return best
            table.remove(min(table.cells, key=table.worth))
            self.work += len(best) * len(self.changed_at) // 3
            if not self._mend(min(_WORK, self.work + patience)):
                return best

    def _lower_bound(self) -> int:
        """Each cell holds only one pair of any two axes."""
        axes = [axis for axis in self.numbering.axes.values() if axis]
        return max(
            sum((partners & other).bit_count() for partners in wanted)
            for index, axis in enumerate(axes)
            if any(wanted := [self.wanted[value] for value in members(axis)])
            for other in axes[index:]
        )

    def _mend(self, until: int) -> bool:
        gaps, missing = self.table.gaps, self.table.missing
        while gaps:
            index = int(self.random() * len(gaps))
            first, second = gaps[index]
            if not missing[first] >> second & 1:
                gaps[index] = gaps[-1]
                gaps.pop()
            elif self.work >= until:
                return False
            else:
                self._cover((first, second))
        return True

    def _cover(self, pair: tuple[int, int]) -> None:
        """Puts the pair into the cell that loses the least by it, and that was not just changed."""
        table, column = self.table, self.numbering.column
        cells, spaces, once = table.cells, table.spaces, table.once
        self.moves += 1
        recent = self.moves - _TABU_MOVES
        elsewhere = self._spaces_with(pair) if len(self.spaces) > 1 else self.spaces
        best: list[tuple[int, int, Space, int]] = []
        best_gain = -(len(self.changed_at) ** 2) - 1
        for held, value in (pair, pair[::-1]):
            axis, bit, partners = self.numbering.axis_of[value], 1 << value, table.missing[value]
            changed_at = self.changed_at[column[value]]
            slots = table.holding[held] or [self._any(list(cells))]
            self.work += len(slots)
            for slot in slots:
                if changed_at.get(slot, recent) > recent:
                    continue
                cell, space = cells[slot], spaces[slot]
                moved: int | None
                if space.values & bit and not space.risky & bit and table.holding[held]:
                    old = cell & axis
                    moved = cell ^ old | bit
                    gain = (partners & moved).bit_count() - (once[old.bit_length() - 1] & cell).bit_count()
                else:
                    moved = self._moved(space, cell, pair)
                    if moved is None and (other := self._any(elsewhere)) is not space:
                        moved, space = self._adopted(other, cell, pair), other
                    if moved is None:
                        continue
                    gain = table.gain(cell, moved)
                    self.work += 2 + 2 * (moved & ~cell).bit_count()
                if gain > best_gain:
                    best_gain, best = gain, [(slot, moved, space, value)]
                elif gain == best_gain:
                    best.append((slot, moved, space, value))
        self.work += 10
        if best:
            slot, moved, space, value = self._any(best)
            self.changed_at[column[value]][slot] = self.moves
            self.work += (moved & ~cells[slot]).bit_count() * len(self.changed_at)
            table.replace(slot, moved, space)

    def _moved(self, space: Space, cell: int, wanted: Sequence[int], frozen: int = 0) -> int | None:
        budget = Budget(_MOVE_STEPS)
        try:
            return space.changed(cell, wanted, budget, frozen)
        except GaveUp:
            return None
        finally:
            self.work += 3 + 3 * (_MOVE_STEPS - budget.steps)

    def _adopted(self, space: Space, cell: int, wanted: Sequence[int]) -> int | None:
        budget = Budget(_MOVE_STEPS)
        try:
            return space.adopted(cell, wanted, budget)
        except GaveUp:
            return None
        finally:
            self.work += 8 + 3 * (_MOVE_STEPS - budget.steps)

    def _spaces_with(self, pair: tuple[int, int]) -> list[Space]:
        return [self.spaces[i] for i in members(self.spaces_with[pair[0]] & self.spaces_with[pair[1]])]

    def _any(self, items: Sequence[T]) -> T:
        return items[int(self.random() * len(items))]

    def _shuffled(self, items: Sequence[T]) -> list[T]:
        return sorted(items, key=lambda _: self.random())
