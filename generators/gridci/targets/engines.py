"""Refuses the `build` and `in` steps that cannot work on a target."""

from __future__ import annotations

from gridci.common.diagnostics import Problems
from gridci.plan import Job, Step


def check_builds(job: Job, target: str, problems: Problems) -> None:
    """`job` has only the steps that run on this target."""
    built = {step.name for step in job.steps if step.build and not _is_replaced(step, target)}
    for step in job.steps:
        if step.inside and step.inside not in built:
            hint = "give both steps the same `targets`, and the build no `script` of its own"
            problems.error(f"`{step.inside}` builds no image for `{target}`", step.place("in"), hint)
        if step.inside and job.runner.os != "linux":
            problems.error(
                "`in` runs containers only on Linux", step.place("in"), "limit the step with `when`"
            )
        if step.inside and job.image and target == "github":
            message = "GitHub's engine cannot see the files of a job that has an `image`"
            problems.error(message, step.place("in"), "take `image` off the job")
    if built and target == "gitlab":
        problems.note(
            "in GitLab, give jobs with `build` the docker command, and an engine that sees the job's files: "
            "a shell executor, or a `docker:dind` service"
        )


def _is_replaced(step: Step, target: str) -> bool:
    return target == "gitlab" and "gitlab" in step.blocks
