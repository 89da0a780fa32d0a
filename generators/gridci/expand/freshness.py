"""The first job of each workflow, which fails if the generated files are stale."""

from __future__ import annotations

import dataclasses
import shlex

from gridci.common.diagnostics import error
from gridci.expand.runners import find_runner
from gridci.expand.scope import Scope
from gridci.plan import Job, Step
from gridci.repo import DEFAULT_NAMES
from gridci.spec.document import Document, Freshness

NAME = "freshness"
_TIMEOUT = 600


def freshness_job(freshness: Freshness, document: Document, source: str, scope: Scope) -> Job:
    for name in document.jobs:
        if name.lower() == NAME:
            raise error(
                f"`{name}` is the name of the job that top-level `freshness` adds", name.at, "rename it"
            )
    file = "" if source in DEFAULT_NAMES else f" {shlex.quote(source)}"
    commands = {"Install gridci": scope.script(freshness.install), "Check for drift": f"gridci check{file}"}
    return Job(
        id=NAME,
        job=NAME,
        cell={},
        runner=find_runner(freshness.runner, document, scope),
        image=scope.line(freshness.image),
        steps=tuple(
            Step(
                name,
                "steps",
                run,
                timeout=_TIMEOUT,
                position=position,
                at=freshness.at,
                place=freshness.place,
            )
            for position, (name, run) in enumerate(commands.items())
        ),
        always=True,
        # GitLab's default image has no Python.
        blocks={} if freshness.image or freshness.runner else {"gitlab": {"image": "python:3.13"}},
        at=freshness.at,
        place=freshness.place,
    )


def put_first(first: Job, jobs: tuple[Job, ...]) -> tuple[Job, ...]:
    """Every job waits for it directly, since any job in between may be left out at run time."""
    return (first, *(dataclasses.replace(job, after=(NAME, *job.after)) for job in jobs))
