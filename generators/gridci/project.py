"""A matrix file taken through every stage: read, expanded, and rendered."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gridci import files
from gridci.common.diagnostics import InputError, Problems, error, suggest
from gridci.expand.planner import Expansion, expand
from gridci.expand.selectors import from_arguments
from gridci.plan import Job, Plan, Workflow
from gridci.repo import Repo, find_matrix_file, real, work_tree_of
from gridci.spec.loader import Spec, load_spec


@dataclass(frozen=True)
class Project:
    spec: Spec
    expansion: Expansion
    problems: Problems

    @property
    def plan(self) -> Plan:
        return self.expansion.plan

    def jobs(self, workflow: str | None = None, select: Sequence[str] = ()) -> list[tuple[Workflow, Job]]:
        """Those of one workflow or of all, on the cells that match every `axis=pattern`."""
        names = [each.name for each in self.plan.workflows]
        if workflow is not None and workflow not in names:
            raise error(f"unknown workflow `{workflow}`", hint=suggest(workflow, names))
        selector = from_arguments(select, self.expansion.workflows.matrices.axes)
        return [
            (w, job)
            for w, job in self.plan.jobs()
            if workflow in (None, w.name) and selector.matches(job.cell)
        ]

    def render(self) -> dict[str, str]:
        """Each generated file by its path from the root."""
        from gridci import targets

        rendered = targets.render(self.plan, self.problems)
        for path in rendered.keys() & set(self.plan.inputs):
            self.problems.error(
                f"{path} would overwrite part of the matrix", None, "change the target's `path`"
            )
        self.problems.stop_on_errors()
        return {path: files.header(self.plan.source) + text for path, text in rendered.items()}

    def changes(self, out: Path | None) -> list[files.Change]:
        """What `generate` would do under `out`, or under the root."""
        folder = real(out) if out else self.spec.root
        return files.compare(folder, self.plan.source, self.plan.scripts, self.render())


def load(named: Path | None) -> Project:
    path = find_matrix_file(named)
    return load_from(path, work_tree_of(path))


def load_from(path: Path, repo: Repo) -> Project:
    """Raises one InputError with all the errors that could be found."""
    problems = Problems()
    try:
        spec = load_spec(path, repo, problems)
        has_globs = any(axis.glob for axis in spec.document.axes.values())
        expansion = expand(spec, spec.repo.files(spec.root) if has_globs else (), problems)
    except InputError as failure:
        problems.add(*failure.diagnostics)
    problems.stop_on_errors()
    return Project(spec, expansion, problems)
