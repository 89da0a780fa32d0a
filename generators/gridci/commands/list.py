from __future__ import annotations

from pathlib import Path

import click

from gridci.commands import options


@click.command("list", epilog=options.examples("list", "list --select 'python=>=3.12' --format json"))
@options.matrix_file
@options.workflow
@options.select
@click.option(
    "--format", "style", type=click.Choice(["table", "json", "csv"]), default="table", show_default=True
)
def command(file: Path | None, workflow: str | None, select: tuple[str, ...], style: str) -> None:
    """Show the jobs that the matrix expands to."""
    from gridci import project
    from gridci.commands import console
    from gridci.common.names import counted
    from gridci.review import listing

    loaded = project.load(file)
    jobs = loaded.jobs(workflow, select)
    if style == "json":
        click.echo(listing.as_json(loaded.plan, jobs))
    elif style == "csv":
        click.echo(listing.as_csv(loaded.plan, jobs), nl=False)
    else:
        console.echo(console.table(listing.as_rows(loaded.plan, jobs)))
        console.echo(counted(len(jobs), "job"), err=True)
