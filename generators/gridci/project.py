"""A matrix file taken through every stage: read, expanded, and rendered."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gridci import files
from gridci.common.diagnostics import InputError, Problems, error, suggest
from gridci.expand.planner import Expansion, expand
from gridci.expand.selectors import from_arguments
from gridci.plan import Job, Plan, Workflow
from gridci.repo import Repo, find_matrix_file, real, work_tree_of
from gridci.spec import lock
from gridci.spec.loader import Spec, load_spec


class Project(NamedTuple):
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
        return render(self.plan, self.problems)

    def changes(self, out: Path | None) -> list[files.Change]:
        """What `generate` would do under `out`, or under the root. The lock stays beside the matrix file."""
        folder = real(out) if out else self.spec.root
        generated = files.compare(folder, self.plan.source, self.plan.scripts, self.render())
        return [*self._lock_changes(), *generated]

    def _lock_changes(self) -> list[files.Change]:
        path, chosen = lock.lock_path(self.spec.path), self.expansion.workflows.matrices.chosen
        if not chosen:
            is_ours = path.is_file() and (files.read(path, 4096) or "").startswith(lock.HEADER)
            return [files.Change("orphaned", path, files.read(path) or "", "")] if is_ours else []
        old, new = files.read(path), lock.lock_text(chosen, self.spec.document.place("matrices"))
        return (
            []
            if old == new
            else [files.Change("missing" if old is None else "changed", path, old or "", new)]
        )


def render(plan: Plan, problems: Problems) -> dict[str, str]:
    """Each generated file by its path from the root."""
    from gridci import targets

    rendered = targets.render(plan, problems)
    rendered |= files.record(plan.scripts, rendered)
    for path in rendered.keys() & set(plan.inputs):
        problems.error(f"{path} would overwrite part of the matrix", None, "change the target's `path`")
    problems.stop_on_errors()
    return {path: files.header(plan.source) + text for path, text in rendered.items()}


def load(named: Path | None) -> Project:
    path = find_matrix_file(named)
    return load_from(path, work_tree_of(path))


def load_from(path: Path, repo: Repo) -> Project:
    """Raises one InputError with all the errors that could be found."""
    problems = Problems()
    try:
        spec = load_spec(path, repo, problems)
        has_globs = any(axis.glob for axis in spec.document.axes.values())
        has_cover = any(matrix.cover for matrix in spec.document.matrices.values())
        locked = lock.read_lock(lock.lock_path(path), spec.repo) if has_cover else {}
        expansion = expand(spec, spec.repo.files(spec.root) if has_globs else (), problems, locked)
    except InputError as failure:
        problems.add(*failure.diagnostics)
    problems.stop_on_errors()
    return Project(spec, expansion, problems)
