"""The cells chosen so far, with a count of how often each wanted pair occurs in them."""

from __future__ import annotations

from collections.abc import Sequence

from gridci.expand.cover.bits import Numbering, members
from gridci.expand.cover.solver import Space

_UNWANTED = 2  # a pair that starts at this count is never missing and never held just once


class Table:
    def __init__(self, wanted: Sequence[int], numbering: Numbering) -> None:
        self.cells: dict[int, int] = {}  # by slot
        self.spaces: dict[int, Space] = {}
        self.holding: list[dict[int, None]] = [{} for _ in wanted]  # for each value, the slots that have it
        self.missing = list(wanted)  # for each value, the partners that no cell gives it
        self.once = [0] * len(wanted)  # and those that exactly one does
        self.gaps: list[tuple[int, int]] = []  # every missing pair, and some that have since been covered
        self._column = numbering.column
        self._bit = [1 << value for value in range(len(wanted))]
        self._values: dict[int, list[int]] = {}
        self._counts = [[_UNWANTED] * len(wanted) for _ in wanted]
        for value, partners in enumerate(wanted):
            for partner in members(partners):
                self._counts[value][partner] = 0
        self._next_slot = 0

    def add(self, cell: int, space: Space) -> None:
        slot, values = self._next_slot, members(cell)
        self._next_slot += 1
        self.cells[slot], self.spaces[slot], self._values[slot] = cell, space, values
        for index, value in enumerate(values):
            self._join(slot, value, values[index:])

    def remove(self, slot: int) -> None:
        values = self._values.pop(slot)
        del self.cells[slot], self.spaces[slot]
        for index, value in enumerate(values):
            self._leave(slot, value, values[index:])

    def replace(self, slot: int, cell: int, space: Space) -> None:
        values = self._values[slot]
        for value in members(cell & ~self.cells[slot]):
            column = self._column[value]
            self._leave(slot, values[column], values)
            values[column] = value
            self._join(slot, value, values)
        self.cells[slot], self.spaces[slot] = cell, space

    def worth(self, slot: int) -> int:
        """About twice the number of pairs that only this cell holds."""
        cell = self.cells[slot]
        return sum((self.once[value] & cell).bit_count() for value in self._values[slot])

    def gain(self, old: int, new: int) -> int:
        """How many fewer pairs would be missing with the cell `new` in place of `old`."""
        total, leaving, joining = 0, old & ~new, new & ~old
        while joining:
            left, joined = leaving.bit_length() - 1, joining.bit_length() - 1
            total += (self.missing[joined] & new).bit_count() - (self.once[left] & old).bit_count()
            left, joined = self._bit[left], self._bit[joined]
            old, leaving, new, joining = old ^ left, leaving ^ left, new ^ joined, joining ^ joined
        return total

    def _join(self, slot: int, value: int, partners: list[int]) -> None:
        self.holding[value][slot] = None
        counts, own, once, missing, bit = (
            self._counts,
            self._counts[value],
            self.once,
            self.missing,
            self._bit,
        )
        mine, covered, toggled = bit[value], 0, 0
        for partner in partners:
            count = own[partner] = counts[partner][value] = own[partner] + 1
            if count <= 2:
                toggled |= bit[partner]
                once[partner] ^= mine
                if count == 1:
                    covered |= bit[partner]
                    missing[partner] ^= mine
        once[value] ^= toggled & ~mine
        missing[value] ^= covered & ~mine

    def _leave(self, slot: int, value: int, partners: list[int]) -> None:
        del self.holding[value][slot]
        counts, own, once, missing, bit = (
            self._counts,
            self._counts[value],
            self.once,
            self.missing,
            self._bit,
        )
        mine, lost, toggled = bit[value], 0, 0
        for partner in partners:
            count = own[partner] = counts[partner][value] = own[partner] - 1
            if count <= 1:
                toggled |= bit[partner]
                once[partner] ^= mine
                if not count:
                    lost |= bit[partner]
                    missing[partner] ^= mine
                    self.gaps.append((value, partner))
        once[value] ^= toggled & ~mine
        missing[value] ^= lost & ~mine
