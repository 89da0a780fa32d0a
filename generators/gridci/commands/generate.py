from pathlib import Path

import click

from gridci.commands import options


@click.command("generate", epilog=options.examples("generate", "generate ci/gridci.yaml --out preview"))
@options.matrix_file
@options.out
@click.option("--force", is_flag=True, help="Replace files that were not generated from this matrix file.")
def command(file: Path | None, out: Path | None, force: bool) -> None:
    """Write the pipelines and their scripts."""
    from gridci import files, project
    from gridci.commands import console
    from gridci.repo import display

    loaded = project.load(file)
    changes = loaded.changes(out)
    files.apply(changes, force)
    console.report(loaded.problems.of("warning"))
    for change in changes:
        verb = "removed" if change.kind == "orphaned" else "wrote"
        console.echo(f"{verb} {console.printable(display(change.path))}")
    if changes:
        console.report(loaded.problems.of("note"))
    else:
        console.echo("everything is up to date")
