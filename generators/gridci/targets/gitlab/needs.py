"""A job's `needs`, through joining jobs where there are more than GitLab allows."""

from __future__ import annotations

from typing import Any

from gridci.common import names
from gridci.common.merging import overlay
from gridci.common.writer import Anchor
from gridci.plan import Job, Plan, Workflow
from gridci.targets.gitlab.machines import machine
from gridci.targets.gitlab.rules import Rules

_MOST_NEEDS = 50
Need = tuple[str, bool]  # a job's key, and whether to download its files


class Needs:
    def __init__(self, plan: Plan, keys: dict[tuple[str, str], str], rules: Rules) -> None:
        self._plan, self._keys, self._rules = plan, keys, rules
        self._lists: dict[tuple[str, tuple[str, ...], tuple[str, ...]], Anchor] = {}
        self._joins: dict[str, dict[str, Any]] = {}

    def of(self, workflow: Workflow, job: Job) -> Anchor | list[object]:
        if not job.needs and not job.after:
            return []
        key = workflow.name, job.needs, job.after
        if key not in self._lists:
            inputs = workflow.inputs(job)
            needs = [(self._keys[workflow.name, run], run in inputs) for run in workflow.waits_for(job)]
            while len(needs) > _MOST_NEEDS:
                parts = (needs[start : start + _MOST_NEEDS] for start in range(0, len(needs), _MOST_NEEDS))
                needs = [self._join(part, workflow, job) for part in parts]
            self._lists[key] = Anchor(f"{job.job}-needs", [_entry(need) for need in needs])
        return self._lists[key]

    def take_joins(self) -> dict[str, Any]:
        """The joining jobs that were added since the last call."""
        joins, self._joins = self._joins, {}
        return joins

    def _join(self, needs: list[Need], workflow: Workflow, job: Job) -> Need:
        key = f"join {names.digest(repr(needs))}"
        has_files = any(download for _, download in needs)
        self._joins[key] = overlay(
            machine(self._plan.helper),
            {
                "rules": self._rules.for_job(workflow, job),
                "needs": [_entry(need) for need in needs],
                "variables": {"GIT_STRATEGY": "empty" if has_files else "none"},
                "script": [f"echo GitLab allows {_MOST_NEEDS} needs, so this job stands for {len(needs)}."],
                "artifacts": {"paths": [f"{self._plan.scripts}/_job/outputs"]} if has_files else None,
            },
        )
        return key, has_files


def _entry(need: Need) -> object:
    key, download = need
    return key if download else {"job": key, "artifacts": False}
