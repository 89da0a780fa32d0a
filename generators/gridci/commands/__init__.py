"""The command line. One module a verb; each imports the rest of gridci only when it runs."""

from __future__ import annotations

import gc
import importlib
import os
import sys

import click

from gridci import __version__
from gridci.commands.boundary import error_boundary

_VERBS = (
    "generate",
    "check",
    "validate",
    "list",
    "diff",
    "review",
    "explain",
    "report",
    "run",
    "slot",
    "init",
    "import",
    "schema",
    "completion",
)


class _Verbs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*_VERBS]  # `list` is a submodule here, once that verb has been loaded

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _VERBS:
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _VERBS and not args[0].startswith("-") and not ctx.resilient_parsing:
            from gridci.common.diagnostics import suggest

            ctx.fail(f"No such command '{args[0]}': {suggest(args[0], _VERBS)}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        with error_boundary():
            return super().invoke(ctx)


@click.group("gridci", cls=_Verbs, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="gridci %(version)s")
def cli() -> None:
    """Compile one test matrix into GitHub Actions, GitLab CI and CircleCI files.

    Exit status: 0 fine; 1 stale, different or a test failed; 2 bad input or usage; 3 a bug in gridci.
    """


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8" and "utf8" not in sys._xoptions:
        # File names end up in generated files, which must not depend on the locale.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    if sys.argv[1:2] in (["run"], ["slot"]):  # these live long, and pass their environment on
        cli(prog_name="gridci")
    else:
        _run_briefly()


def _run_briefly() -> None:
    """Skips the housekeeping that a run of half a second does not need."""
    gc.disable()
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "1"  # or it reads the metadata of every installed package
    try:
        cli(prog_name="gridci")
    finally:
        gc.freeze()  # or Python would collect after all, as it exits
