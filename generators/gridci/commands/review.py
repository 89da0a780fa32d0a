from __future__ import annotations

import os
from pathlib import Path

import click

from gridci.commands import options


@click.command("review", epilog=options.examples("review"))
@options.matrix_file
def command(file: Path | None) -> None:
    """In a pipeline, publish the pull request's diff. `freshness: {review: true}` runs this."""
    from gridci import files, project
    from gridci.base import load_base
    from gridci.commands import console
    from gridci.common.diagnostics import Diagnostic
    from gridci.common.names import digest
    from gridci.plan import REVIEW_FILE
    from gridci.review import posting
    from gridci.review.diff import as_markdown, as_text, diff

    base = _base()
    if os.environ.get("GRIDCI_EVENT") != "pull_request" or not base:
        console.echo("this is not a pull request's job, so there is nothing to publish")
        return
    loaded = project.load(file)
    found = diff(load_base(f"{base}...", loaded.spec.path), loaded.plan)
    markdown = as_markdown(found)
    click.echo(as_text(found), nl=False)
    files.write(loaded.spec.root / REVIEW_FILE, markdown)
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8") as page:
            page.write(markdown)
    if thread := posting.thread_in(os.environ):
        marker = f"<!-- gridci diff {digest(loaded.plan.source)} -->"
        try:
            console.echo(thread.publish(marker, markdown, only_update=found.empty))
        except posting.Refused as refusal:
            console.report([Diagnostic(f"the diff is not in a comment ({refusal})", severity="note")])


def _base() -> str | None:
    """A revision on the branch that the pull request goes into."""
    env = os.environ
    if env.get("GRIDCI_PLATFORM") == "gitlab":  # the first is set where HEAD is the merged result
        return env.get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA") or env.get("CI_MERGE_REQUEST_DIFF_BASE_SHA")
    branch = env.get("GITHUB_BASE_REF") or env.get("GRIDCI_BASE")
    return branch and f"refs/remotes/origin/{branch}"
