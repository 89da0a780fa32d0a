"""When the pipeline, and each job in it, runs."""

from __future__ import annotations

from typing import Any

from gridci.common import globs
from gridci.common.diagnostics import Problems
from gridci.common.writer import Anchor
from gridci.plan import Job, Plan, Workflow
from gridci.targets.schedules import is_only_one

_SOURCES = {
    "pull_request": '$CI_PIPELINE_SOURCE == "merge_request_event"',
    "merge_group": '$CI_MERGE_REQUEST_EVENT_TYPE == "merge_train"',
    "push": '$CI_PIPELINE_SOURCE == "push"',
    "schedule": '$CI_PIPELINE_SOURCE == "schedule"',
    "manual": "$CI_PIPELINE_SOURCE =~ /^(web|api|trigger)$/",
}
# A push to a branch with a merge request also starts that request's pipeline.
_NO_DUPLICATE = "($CI_OPEN_MERGE_REQUESTS == null || $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH)"


class Rules:
    def __init__(self, plan: Plan, problems: Problems) -> None:
        self.plan, self.problems = plan, problems
        self._events = {event for workflow in plan.workflows for event in workflow.triggers}
        self._alone = {event: is_only_one(plan, event) for event in self._events}
        self._shared: dict[str, Anchor] = {}

    def for_pipeline(self) -> dict[str, Any]:
        sources = dict(_SOURCES)
        if all("pull_request" in each.triggers for each in self.plan.workflows if "push" in each.triggers):
            sources["push"] += f" && {_NO_DUPLICATE}"
        rules = [{"if": condition} for event, condition in sources.items() if event in self._events]
        return {"auto_cancel": {"on_new_commit": "interruptible"}, "rules": rules}

    def for_job(self, workflow: Workflow, job: Job) -> Anchor:
        if workflow.name not in self._shared:
            rules = [_rule(event, self._triggered(workflow, event)) for event in workflow.triggers]
            self._shared[workflow.name] = Anchor(f"{workflow.name}-rules", rules)
        return self._shared[workflow.name]

    def _triggered(self, workflow: Workflow, event: str) -> list[str]:
        trigger, conditions = workflow.triggers[event], [_SOURCES[event]]
        if event == "pull_request" and "merge_group" in self._events:
            conditions.append('$CI_MERGE_REQUEST_EVENT_TYPE != "merge_train"')
        if event in ("pull_request", "merge_group") and trigger.branches:
            conditions.append(_matching("$CI_MERGE_REQUEST_TARGET_BRANCH_NAME", trigger.branches))
        if event == "push":
            conditions += _on_ref(trigger.branches, trigger.tags)
            if "pull_request" in workflow.triggers:
                conditions.append(_NO_DUPLICATE)
        if event in ("schedule", "manual"):
            named = f'$GRIDCI_WORKFLOW == "{workflow.name}"'
            conditions.append(f"({named} || $GRIDCI_WORKFLOW == null)" if self._alone[event] else named)
        return conditions


def _rule(event: str, conditions: list[str]) -> dict[str, Any]:
    rule: dict[str, Any] = {"if": " && ".join(conditions)}
    return {**rule, "interruptible": True} if event == "pull_request" else rule


def _on_ref(branches: tuple[str, ...], tags: tuple[str, ...]) -> list[str]:
    refs = [
        _matching(name, each)
        for name, each in (("$CI_COMMIT_BRANCH", branches), ("$CI_COMMIT_TAG", tags))
        if each
    ]
    return [f"({' || '.join(refs)})"] if len(refs) > 1 else refs


def _matching(variable: str, patterns: tuple[str, ...]) -> str:
    if len(patterns) == 1 and not globs.is_glob(patterns[0]) and '"' not in patterns[0]:
        return f'{variable} == "{patterns[0]}"'
    alternatives = "|".join(map(globs.to_regex, patterns)).replace("/", "\\/")
    test = f"{variable} =~ /^({alternatives})$/"
    # An unset variable is matched as empty text.
    return f"({variable} && {test})" if globs.matches_any(patterns, "") else test
