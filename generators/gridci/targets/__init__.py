"""Turns a plan into each platform's files. A target is a folder here with a `render` function."""

from __future__ import annotations

import importlib
from typing import Protocol

from gridci import runtime
from gridci.common.diagnostics import Problems
from gridci.plan import Plan, Target
from gridci.targets.kubernetes import manifests
from gridci.targets.portability import view_for


class Render(Protocol):
    def __call__(self, plan: Plan, target: Target, problems: Problems) -> dict[str, str]:
        """Each file's text by its path from the root. `plan` holds only what is meant for this target."""


def render(plan: Plan, problems: Problems) -> dict[str, str]:
    """Every generated file, without its header."""
    files: dict[str, str] = {}
    for name, target in plan.targets.items():
        render_target: Render = importlib.import_module(f"{__name__}.{name}").render
        with problems.collecting():
            view = view_for(name, plan, problems)
            for path, text in (render_target(view, target, problems) if view.workflows else {}).items():
                if files.setdefault(path, text) != text:
                    problems.error(f"two targets would write {path}", None, "give each its own `path`")
    scripts = runtime.scripts_for(files.values(), plan.scripts)
    files |= {f"{plan.scripts}/{name}": text for name, text in scripts.items()}
    files |= manifests(plan, problems)
    # A checkout on Windows would otherwise give the scripts line endings that sh cannot read.
    files[f"{plan.scripts}/.gitattributes"] = "* text eol=lf linguist-generated\n"
    return files
