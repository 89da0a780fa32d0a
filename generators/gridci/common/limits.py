"""How large input may be. Each limit is far above real use, and is listed in docs/limits.md."""

from gridci.common.diagnostics import Diagnostic, LimitError, Location

FILE_BYTES = 2_000_000
NESTING = 50
NODES = 100_000  # YAML values in all files together, with aliases written out
INHERITED_NODES = 200_000  # in all jobs, with `extends` and `overrides` written out
INCLUDES = 200
VARS = 1_000
CELLS = 100_000
CELL_WORK = 2_000_000  # in all matrices and jobs together
COVER_VALUES = 2_000  # in one matrix with `cover`
COVER_PAIRS = 200_000
COVER_STEPS = 5_000_000  # to find out which pairs the rules allow
WORKFLOWS = 5_000
JOBS = 100_000
JOB_STEPS = 5_000
STEPS = 2_000_000
RUN_CHARACTERS = 100_000_000
DEPENDENCIES = 2_000_000
EXPRESSIONS = 2_000  # different ones
EXPRESSION_CHARACTERS = 4_000
ALL_EXPRESSION_CHARACTERS = 50_000
PATTERN_CHARACTERS = 1_000
TEXT_CHARACTERS = 1_000_000  # one rendered string
RENDERED_CHARACTERS = 100_000_000
ITEM_CHARACTERS = 50  # what a value counts for besides its text, so that many empty ones add up too


def enforce(count: int, limit: int, what: str, at: Location | None, hint: str | None = None) -> None:
    if count > limit:
        shown = f"{count:,}" if count < 10**30 else f"about 10^{int(count.bit_length() * 0.30103)}"
        raise LimitError(Diagnostic(f"too many {what}: {shown}, and the limit is {limit:,}", at, hint))


class Meter:
    """A total that many places add to. Each adds its share before it does the work, where it can."""

    def __init__(self, limit: int, what: str, hint: str | None = None) -> None:
        self._limit, self._what, self._hint = limit, what, hint
        self._total = 0

    def add(self, count: int, at: Location | None) -> None:
        self._total += count
        if self._total > self._limit:
            enforce(self._total, self._limit, self._what, at, self._hint)


def cell_work() -> Meter:
    return Meter(CELL_WORK, "operations on cells", "use fewer or smaller rows, or add `cover: pairs`")
