"""A workflow's `on`."""

from __future__ import annotations

from typing import Any

from gridci.common.writer import Flow
from gridci.plan import Plan, Trigger, Workflow


def triggers_of(plan: Plan, workflow: Workflow) -> dict[str, Any]:
    on: dict[str, Any] = {}
    for event, trigger in workflow.triggers.items():
        if event == "schedule":
            on[event] = [{"cron": cron} for cron in trigger.crons]
        elif event == "manual":
            on["workflow_dispatch"] = {}
        else:
            on[event] = _filters(trigger)
    return on


def _filters(trigger: Trigger) -> dict[str, Any]:
    filters = {"branches": trigger.branches, "tags": trigger.tags}
    return {name: Flow(map(_pattern, patterns)) for name, patterns in filters.items() if patterns}


def _pattern(pattern: str) -> str:
    return pattern.replace("+", "\\+")
