"""The first job of each workflow, which fails if the generated files are stale."""

from __future__ import annotations

import dataclasses
import shlex
from typing import Any

from gridci.common.diagnostics import error
from gridci.expand.runners import find_runner
from gridci.expand.scope import Scope
from gridci.plan import REVIEW_FILE, Checkout, Job, Phase, Step
from gridci.repo import DEFAULT_NAMES
from gridci.spec.document import Document, Freshness

NAME = "freshness"
_TIMEOUT = 600


def freshness_job(freshness: Freshness, document: Document, source: str, review: bool, scope: Scope) -> Job:
    for name in document.jobs:
        if name.lower() == NAME:
            message = f"`{name}` is the name of the job that top-level `freshness` adds"
            raise error(message, name.at, "rename it")

    def step(name: str, phase: Phase, run: str | None, **more: Any) -> Step:
        return Step(name, phase, run, timeout=_TIMEOUT, at=freshness.at, place=freshness.place, **more)

    file = "" if source in DEFAULT_NAMES else f" {shlex.quote(source)}"
    job = Job(
        id=NAME,
        job=NAME,
        cell={},
        runner=find_runner(freshness.runner, document, scope),
        image=scope.line(freshness.image),
        steps=(
            step("Install gridci", "steps", scope.script(freshness.install) or ""),
            step("Check for drift", "tests" if review else "steps", f"gridci check{file}", position=1),
        ),
        always=True,
        # GitLab's default image has no Python.
        blocks={"gitlab": {} if freshness.image or freshness.runner else {"image": "python:3.13"}},
        at=freshness.at,
        place=freshness.place,
    )
    if not review:
        return job
    inputs = {
        "github": {"env": {"GRIDCI_REVIEW_TOKEN": "${{ github.token }}"}},
        "circleci": {
            "environment": {"GRIDCI_BASE": '<< pipeline.event.github.pull_request.base.ref or "" >>'}
        },
    }
    publish = step(
        "Publish the diff", "tests", f"gridci review{file}", position=2, allow_failure=True, blocks=inputs
    )
    return dataclasses.replace(
        job,
        steps=(*job.steps, publish),
        checkout=Checkout(depth=0),
        artifacts=(REVIEW_FILE,),
        blocks={
            "github": {"permissions": {"contents": "read", "pull-requests": "write"}},
            "gitlab": {
                **job.blocks["gitlab"],
                "artifacts": {"expose_as": "Matrix diff", "paths": [REVIEW_FILE]},
            },
        },
    )


def put_first(first: Job, jobs: tuple[Job, ...]) -> tuple[Job, ...]:
    """Every job waits for it directly, since any job in between may be left out at run time."""
    return (first, *(dataclasses.replace(job, after=(NAME, *job.after)) for job in jobs))
