"""The one place where errors become messages and exit codes."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

STALE = 1
BAD_INPUT = 2
OUR_BUG = 3
INTERRUPTED = 130


@contextmanager
def error_boundary() -> Iterator[None]:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # the same bytes in any locale
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        yield
    except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
        raise
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except Exception as failure:
        from gridci.commands.console import report
        from gridci.common.diagnostics import Diagnostic, InputError

        if isinstance(failure, InputError):
            report(failure.diagnostics)
            sys.exit(BAD_INPUT)
        if isinstance(failure, OSError):
            report([Diagnostic(f"{failure.filename or 'the system'}: {failure.strerror or failure}")])
            sys.exit(BAD_INPUT)
        if os.environ.get("GRIDCI_DEBUG"):
            import traceback

            traceback.print_exc()
        hint = "please report it, with the traceback that GRIDCI_DEBUG=1 prints"
        report([Diagnostic(f"a bug in gridci: {type(failure).__name__}: {failure}", hint=hint)])
        sys.exit(OUR_BUG)
