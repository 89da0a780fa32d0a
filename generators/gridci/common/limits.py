"""How large input may be. Each limit is far above real use, and is listed in docs/limits.md."""

from gridci.common.diagnostics import Diagnostic, LimitError, Location

FILE_BYTES = 2_000_000
NESTING = 50
NODES = 200_000  # YAML values in all files together, with aliases written out
INCLUDES = 200
VARS = 1_000
CELLS = 100_000
COVER_VALUES = 2_000  # in one matrix with `cover`
COVER_PAIRS = 200_000
COVER_STEPS = 5_000_000  # to find out which pairs the rules allow
JOBS = 100_000
STEPS = 2_000_000
DEPENDENCIES = 2_000_000
EXPRESSION_CHARACTERS = 4_000
TEXT_CHARACTERS = 1_000_000  # one rendered string
RENDERED_CHARACTERS = 100_000_000


def enforce(count: int, limit: int, what: str, at: Location | None, hint: str | None = None) -> None:
    if count > limit:
        shown = f"{count:,}" if count < 10**30 else f"about 10^{int(count.bit_length() * 0.30103)}"
        raise LimitError(Diagnostic(f"too many {what}: {shown}, and the limit is {limit:,}", at, hint))
