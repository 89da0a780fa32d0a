"""The arguments and options that several commands share."""

from pathlib import Path

import click

matrix_file = click.argument("file", required=False, type=click.Path(path_type=Path))
matrix_files = click.argument("named", nargs=-1, metavar="[FILE]...", type=click.Path(path_type=Path))
every = click.option(
    "--all", "every", is_flag=True, help="With no FILE: every matrix file in the repository."
)
out = click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    metavar="DIR",
    help="The folder of the generated files. Default: the project's root.",
)
workflow = click.option("--workflow", metavar="NAME", help="Only this workflow.")
select = click.option(
    "--select", multiple=True, metavar="AXIS=PATTERN", help="Only the cells that match. May be repeated."
)


def examples(*commands: str) -> str:
    """For the end of a command's help; click leaves a paragraph after \\b unwrapped."""
    return "\n".join(["\b", "Examples:", *(f"  gridci {command}" for command in commands)])
